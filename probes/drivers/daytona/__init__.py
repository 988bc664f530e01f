"""Daytona's sandboxes, through its second API."""

from decimal import Decimal
from typing import ClassVar

from probes.drivers.base import MACHINE_CAPABILITIES, Capability, CrashKind, Durability
from probes.drivers.hosted.driver import HostedDriver
from probes.drivers.hosted.keys import Key, from_environment, reveal
from probes.drivers.profile import SANDBOX_PROBES, Profile, Rate
from probes.settings import Count
from probes.urls import HttpUrl


class DaytonaDriver(HostedDriver):
    client = "probes.drivers.daytona.client:DaytonaClient"
    addresses: ClassVar = {"api_url": "https://api.daytona.com"}
    offers = (*MACHINE_CAPABILITIES, Capability.PAUSE)
    sdk = "daytona"
    required = ("api_key",)
    variable_prefix = "DAYTONA_"
    profile = Profile(
        probes=SANDBOX_PROBES,
        status_page={"url": "https://status.app.daytona.io/index.json"},
        retention={"pause_keeps": "memory", "source": "Daytona's SDK, December 2026"},
        storage_promise=Durability.SURVIVES_REPLACEMENT,
        crash_kind=CrashKind.TEARDOWN,
    )

    kind: str = "daytona"
    api_key: Key | None = from_environment("DAYTONA_API_KEY")
    api_url: HttpUrl | None = from_environment("DAYTONA_V2_API_URL")
    region: str | None = None
    image: str = "python:3.13-slim"
    cpus: Count = 1
    memory_mib: Count = 1024
    volume_gib: Count = 1

    @property
    def list_price(self) -> Rate:
        memory = Decimal("0.0162") * self.memory_mib / 1024
        return Rate(Decimal("0.0504") * self.cpus + memory, "list price of December 2026")

    def sdk_environment(self) -> dict[str, str]:
        return {"DAYTONA_V2_API_URL": reveal(self.api_url)}

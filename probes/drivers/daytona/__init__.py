"""Daytona's sandboxes, through its second API."""

from probes.drivers.base import Capability, CrashKind, Durability
from probes.drivers.hosted.driver import HostedDriver
from probes.drivers.hosted.keys import Key, from_environment, reveal
from probes.settings import Count
from probes.urls import HttpUrl


class DaytonaDriver(HostedDriver):
    client = "probes.drivers.daytona.client:DaytonaClient"
    offers = (
        Capability.EXEC,
        Capability.WORKSPACE,
        Capability.CRASH,
        Capability.PAUSE,
        Capability.PORT,
    )
    sdk = "daytona"
    required = ("api_key",)
    variable_prefix = "DAYTONA_"

    kind: str = "daytona"
    api_key: Key | None = from_environment("DAYTONA_API_KEY")
    api_url: HttpUrl | None = from_environment("DAYTONA_V2_API_URL")
    region: str | None = None
    image: str = "python:3.13-slim"
    cpus: Count = 1
    memory_mib: Count = 1024
    volume_gib: Count = 1

    def sdk_environment(self) -> dict[str, str]:
        return {"DAYTONA_V2_API_URL": reveal(self.api_url)}

    @property
    def storage_promise(self) -> Durability:
        return Durability.SURVIVES_REPLACEMENT

    @property
    def crash_kind(self) -> CrashKind:
        return CrashKind.TEARDOWN

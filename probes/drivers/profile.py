"""What is known of a vendor besides how to call it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BeforeValidator

from probes.durations import Duration
from probes.settings import Settings

UNLIMITED = timedelta.max
Limit = Annotated[
    Duration,
    BeforeValidator(lambda value: UNLIMITED if str(value).lower() == "unlimited" else value),
]


class CrashKind(StrEnum):
    """What `crash` really does, which bounds what surviving it can prove."""

    PROCESS_KILL = "process_kill"  # the kernel and its page cache live on
    TEARDOWN = "teardown"  # the vendor's ordinary delete, which may flush first
    REBOOT = "reboot"  # the guest's memory is lost and its host lives on
    POWER_CUT = "power_cut"
    UNSTATED = "unstated"


class Durability(StrEnum):
    """What storage is promised to do, or is seen to do, with data that was synced."""

    STANDBY_ONLY = "standby_only"  # lasts as long as its sandbox, running or paused
    SURVIVES_REPLACEMENT = "survives_replacement"  # outlives its sandbox, if not the machine
    FAILURE_DURABLE = "failure_durable"  # outlives the sudden loss of the machine


class Retention(Settings):
    """A rule that is left out is not known."""

    idle_limit: Limit | None = None
    when_idle: Literal["delete", "pause"] = "delete"
    longest_run: Limit | None = None
    pause_keeps: Literal["memory", "disk", "nothing"] | None = None
    pause_limit: Limit | None = None
    volume_limit: Limit | None = None
    source: str = "your config"


@dataclass(frozen=True)
class Rate:
    per_hour: Decimal
    source: str
    billed_in: timedelta = timedelta(seconds=1)
    currency: str = "USD"


@dataclass(frozen=True)
class Profile:
    # The kinds of probe that it gets if the config names none, as far as its driver can run them.
    # Their settings here are also the defaults of a probe of that kind that the config does name.
    probes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    status_page: Mapping[str, object] = field(default_factory=dict)  # what `preset` stands for
    retention: Mapping[str, str] = field(default_factory=dict)  # the keys of a `Retention`
    is_remote: bool = True  # so it has an account to check, and a daily cap on sandboxes
    telltale: str | None = None  # a variable that is set in whatever runs at this vendor
    # What the `Driver` properties of these names say, unless a driver overrides them.
    storage_promise: Durability = Durability.STANDBY_ONLY
    crash_kind: CrashKind = CrashKind.UNSTATED
    pause_keeps_memory: bool = True
    requires_workspace: bool = False
    longest_lifetime: timedelta | None = None


SANDBOX_PROBES = {
    "control_plane": {},
    "lifecycle": {},
    "fsync": {"every": "6h"},
    "pause_resume": {"every": "3h"},
    "crash_resume": {},
}

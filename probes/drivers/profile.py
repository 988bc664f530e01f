"""What is known of a vendor besides how to call it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator

from probes.durations import Duration
from probes.settings import Settings

UNLIMITED = timedelta.max
Limit = Annotated[
    Duration,
    BeforeValidator(lambda value: UNLIMITED if str(value).lower() == "unlimited" else value),
]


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


SANDBOX_PROBES = {
    "control_plane": {},
    "lifecycle": {},
    "fsync": {"every": "6h"},
    "pause_resume": {"every": "3h"},
    "crash_resume": {},
}

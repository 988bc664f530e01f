"""The agent that is drilled, and each drill's owner and pass criteria."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from probes.drivers.base import GENTLE_CRASHES, Capability
from probes.durations import Duration
from probes.settings import Count, Settings, problem_at, unknown_name
from vendorwatch.config.names import ONE_OR_MANY
from vendorwatch.config.vendor import Vendor

# What a criterion may set a limit on, by drill.
LIMITS = {
    "worker": ("steps_redone", "recovery_seconds"),
    "login": ("acts_logged_out", "steps_dropped", "dead_tokens_kept"),
    "slack": ("messages", "duplicates"),
    "approval": ("acts_unapproved", "requests", "actions", "steps_redone", "return_seconds"),
}
_FOR_THE_REFERENCE_AGENT = {
    "worker": {"owner": "vendor", "criteria": {"max_steps_redone": 1}},
    "login": {
        "owner": "agent code",
        "criteria": {"max_acts_logged_out": 0, "max_steps_dropped": 0, "max_dead_tokens_kept": 0},
    },
    "slack": {"owner": "agent code", "criteria": {"max_messages": 1}},
    "approval": {
        "owner": "agent code",
        "criteria": {"max_acts_unapproved": 0, "max_requests": 1, "max_actions": 1},
    },
}
_MOST_RUNS = 4  # before the failure, after it, the check, and a restart
_FOR_THE_VENDOR = timedelta(minutes=10)
_BLANKS = {"", "tbd", "tbc", "todo", "n/a", "none", "nobody", "unknown"}


def is_blank(value: object) -> bool:
    return value is None or str(value).strip(" \t\n-–?._").lower() in _BLANKS


def _filled(value: object) -> object:
    if is_blank(value):
        raise ValueError("must not be blank")
    return value


Filled = Annotated[str, BeforeValidator(_filled)]
Limit = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_filled)]


class Agent(Settings):
    command: Filled
    check: Filled
    files: Annotated[tuple[Path, ...], ONE_OR_MANY] = ()
    environment: dict[str, SecretStr] = Field(default_factory=dict)


class Drill(Settings):
    owner: Annotated[str, Field(max_length=100)]
    criteria: dict[str, Limit]

    @model_validator(mode="before")
    @classmethod
    def _nothing_left_blank(cls, values: Any) -> Any:
        if isinstance(values, dict):
            if is_blank(values.get("owner")):
                message = "name who answers for this drill: vendor, agent code or a person"
                raise problem_at("owner", message=message)
            if not values.get("criteria") or not isinstance(values["criteria"], dict):
                raise problem_at("criteria", message="write the limits within which it passes")
        return values


class Drills(Settings):
    """With an agent of the user's, only the drills that they have written down are run."""

    agent: Agent | None = None
    worker: Drill | None = None
    login: Drill | None = None
    slack: Drill | None = None
    approval: Drill | None = None
    at_step: Count = 3
    away: Duration = timedelta(seconds=10)
    while_away: Literal["idle", "pause"] = "idle"
    timeout: Annotated[Duration, Field(ge=timedelta(seconds=1))] = timedelta(minutes=10)
    weekly: bool | None = None  # by default, wherever its crash can harm nothing else

    @model_validator(mode="before")
    @classmethod
    def _a_bare_name_is_a_blank_drill(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {k: {} if v is None and k in (*LIMITS, "agent") else v for k, v in values.items()}

    @model_validator(mode="after")
    def _criteria_can_be_measured(self) -> Self:
        if self.agent and not self.written:
            message = f"give an owner and criteria for at least one of {', '.join(LIMITS)}"
            raise problem_at("agent", message=message)
        for name, drill in self.written.items():
            valid = [f"max_{each}" for each in LIMITS[name]]
            for key in drill.criteria:
                if key not in valid:
                    message = unknown_name("criterion", key, valid)
                    raise problem_at(name, "criteria", key, message=message)
        return self

    @property
    def written(self) -> dict[str, Drill]:
        return {name: getattr(self, name) for name in LIMITS if getattr(self, name)}

    @property
    def planned(self) -> dict[str, Drill]:
        if self.agent:
            return self.written
        usual = {name: Drill.model_validate(v) for name, v in _FOR_THE_REFERENCE_AGENT.items()}
        return usual | self.written

    @property
    def longest(self) -> timedelta:
        """The most that one drill may take."""
        return _MOST_RUNS * self.timeout + self.away + _FOR_THE_VENDOR

    def are_weekly_at(self, vendor: Vendor) -> bool:
        """A crash that takes a whole machine down is never scheduled unasked."""
        driver = vendor.driver
        if driver is None or Capability.EXEC not in driver.capabilities:
            return False
        if self.weekly is not None:
            return self.weekly
        return (
            Capability.CRASH not in driver.capabilities
            or driver.crash_kind in GENTLE_CRASHES
            or any(Capability.CRASH in probe.needs for probe in vendor.probes.values())
        )

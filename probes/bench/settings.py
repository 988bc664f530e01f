"""How large each workload is, and how often they run by themselves."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from probes.durations import Duration
from probes.settings import Settings, problem_at

LONGEST_SUSTAIN = timedelta(hours=12)
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)


class WorkloadName(StrEnum):
    LIFECYCLE = "lifecycle"
    GIT_STATUS = "git_status"
    CHECKPOINTS = "checkpoints"
    BUILD = "build"
    DISK = "disk"


class BenchSettings(Settings):
    every: Duration | None = None
    workloads: Annotated[tuple[WorkloadName, ...], _ONE_OR_MANY, Field(min_length=1)] = tuple(
        WorkloadName
    )
    rounds: Annotated[int, Field(ge=1, le=1000)] = 20
    paused_cost: Annotated[float, Field(ge=0, lt=1)] = 0  # as a share of the running price
    git_files: Annotated[int, Field(ge=1, le=100_000)] = 5000
    checkpoints: Annotated[
        tuple[Annotated[int, Field(ge=1, le=100_000)], ...],
        _ONE_OR_MANY,
        Field(min_length=1, max_length=10),
    ] = (1000, 10_000, 100_000)
    modules: Annotated[int, Field(ge=2, le=2000)] = 200
    crashes: Annotated[int, Field(ge=1, le=50)] = 5
    sustain: Duration = timedelta(minutes=30)
    file_mib: Annotated[int, Field(ge=1, le=1024 * 1024)] = 1024
    queue_depth: Annotated[int, Field(ge=1, le=128)] = 8

    @field_validator("every")
    @classmethod
    def _at_least_an_hour(cls, every: timedelta | None) -> timedelta | None:
        if every is not None and every < timedelta(hours=1):
            raise ValueError("must be 1h or more")
        return every

    @field_validator("sustain")
    @classmethod
    def _within_reason(cls, sustain: timedelta) -> timedelta:
        if not timedelta(seconds=1) <= sustain <= LONGEST_SUSTAIN:
            raise ValueError("must be from 1s to 12h")
        return sustain

    @model_validator(mode="after")
    def _work_between_crashes(self) -> Self:
        if self.crashes >= self.modules:
            raise problem_at("crashes", message="must be fewer than `modules`")
        return self

    def quick(self) -> Self:
        """The same, cut down to about a minute."""
        most = {"rounds": 5, "git_files": 1000, "modules": 60, "file_mib": 128}
        smaller = {name: min(getattr(self, name), limit) for name, limit in most.items()}
        sustain = min(self.sustain, timedelta(seconds=10))
        checkpoints = (min(1000, *self.checkpoints),)
        return self.model_copy(update=smaller | {"sustain": sustain, "checkpoints": checkpoints})

"""What the user knows of their own costs, which no canary can measure."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from probes.durations import Duration
from probes.settings import Count, Settings, problem_at
from vendorwatch.config.spend import Price
from vendorwatch.sla.values import Amount, Percent

Tally = Annotated[int, Field(ge=0, le=10**12)]


class Fleet(Settings):
    agents: Annotated[Count, Field(le=10**9)]
    runs_for: Duration = Field(alias="for")
    idle: Annotated[Percent, Field(lt=100)]  # the share of that time which pausing can reclaim
    agents_per_cluster: Count | None = None  # with none of them paused


class Costs(Settings):
    fleet: Fleet | None = None
    rescue_per_hour: Amount | None = None
    downtime_per_hour: Amount | None = None


class Runs(Settings):
    """A sample of the user's real work at one vendor."""

    attempts: Annotated[Tally, Field(ge=1)]  # retries included
    accepted: Tally
    each: Duration  # the billed time of an attempt
    other_cost: Price = Decimal(0)  # of an attempt, such as its tokens
    rescues: Tally = 0
    rescue_takes: Duration = timedelta(0)

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if self.accepted > self.attempts:
            raise problem_at("accepted", message="cannot be more than `attempts`")
        if self.rescues and not self.rescue_takes:
            raise problem_at("rescue_takes", message="is required with `rescues`")
        return self

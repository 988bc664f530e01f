"""What a contract promises, as data."""

from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from probes.durations import Duration
from probes.settings import Settings, problem_at
from vendorwatch.instants import instant_of, midnight
from vendorwatch.sla.deadlines import DeadlineRule
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.values import Amount, Day, Moment, Percent, ZoneName, ratio
from vendorwatch.sla.windows import Window, WindowKind


class Exclusion(Settings):
    start: Moment
    end: Moment
    announced: Moment | None = None
    reason: str = ""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end <= self.start:
            raise problem_at("end", message="must be after `start`")
        return self

    @property
    def span(self) -> Span:
        return Span(instant_of(self.start), instant_of(self.end))


class Tier(Settings):
    below: Percent
    percent: Percent


class Terms(Settings):
    measure: Literal["uptime"] = "uptime"
    commitment: Annotated[Percent, Field(gt=0)]
    window: WindowKind = "month"
    timezone: ZoneName = "UTC"
    min_outage: Duration = timedelta(0)
    starts: Day | None = None
    ends: Day | None = None  # the last day in force
    exclusions: tuple[Exclusion, ...] = ()
    credits: tuple[Tier, ...] = ()
    fee: Amount | None = None
    deadline: DeadlineRule | None = None
    verified: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.commitment < 1:
            raise problem_at("commitment", message="is a percentage: write 99.9, not 0.999")
        if self.starts and self.ends and self.ends < self.starts:
            raise problem_at("ends", message="must not be before `starts`")
        bounds: set[Decimal] = set()
        for index, tier in enumerate(self.credits):
            if tier.below in bounds:
                raise problem_at("credits", index, message=f"a second tier below {tier.below}")
            bounds.add(tier.below)
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def window_holding(self, day: date) -> Window:
        return Window.holding(day, self.window, self.zone)

    def in_force(self, window: Window) -> Span:
        """The part of the window that the contract covers, which may be empty."""
        start, end = window.span
        if self.starts:
            start = max(start, midnight(self.starts, self.zone))
        if self.ends:
            end = min(end, midnight(self.ends + timedelta(days=1), self.zone))
        return Span(start, max(start, end))

    def excluded(self) -> Spans:
        return Spans(exclusion.span for exclusion in self.exclusions)

    def tier_for(self, achieved: Fraction) -> Tier | None:
        """The deepest tier that `achieved` falls under."""
        matching = [tier for tier in self.credits if achieved < ratio(tier.below)]
        return min(matching, key=lambda tier: tier.below, default=None)

    def as_applied_to(self, window: Window) -> dict[str, Any]:
        """The terms as JSON, without defaults or anything that cannot affect this window.

        An edit that concerns another window, or a key added by a later release, leaves it as is.
        """
        applied = self.model_copy(
            update={
                "exclusions": tuple(e for e in self.exclusions if e.span.overlaps(window.span)),
                "starts": self.starts if self.starts and self.starts > window.first_day else None,
                "ends": self.ends if self.ends and self.ends < window.last_day else None,
            }
        )
        return applied.model_dump(
            mode="json", exclude_defaults=True, include=set(Terms.model_fields)
        )

"""What a contract promises, as data."""

from datetime import date, timedelta
from fractions import Fraction
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from probes.durations import Duration
from probes.observation import Layer
from probes.settings import Count, Settings, problem_at
from vendorwatch.sla.deadlines import DeadlineRule
from vendorwatch.sla.maintenance import Exclusion, Maintenance, Stretch
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.tiers import Affected, EarlierCredit, RollingCap, Tier
from vendorwatch.sla.values import ONE_OR_MANY, Amount, Day, Number, Percent, ZoneName, ratio
from vendorwatch.sla.windows import Window, WindowKind, cycle_start, month_start
from vendorwatch.util.instants import midnight

Measure = Literal["uptime", "error_rate", "success_rate", "latency", "durability", "response_time"]

_OF_OUTAGES = {"min_outage", "outages_over", "round_down_to", "free_hour_after"}
_OF_BUCKETS = {"bucket", "down_above", "down_at", "min_requests", "empty_buckets"}
MEASURE_KEYS: dict[str, set[str]] = {
    "uptime": {*_OF_OUTAGES, "down_when"},
    "error_rate": {*_OF_OUTAGES, *_OF_BUCKETS, "error_statuses"},
    "success_rate": {"error_statuses", "min_samples"},
    "latency": {"within", "at_least", "measurement", "bucket", "min_samples"},
    "durability": {"min_samples"},
    "response_time": {"within", "severities", "min_samples"},
}


def keys_foreign_to(measure: str) -> set[str]:
    return set().union(*MEASURE_KEYS.values()) - MEASURE_KEYS.get(measure, set())


_FOR_ALL_TIME = BeforeValidator(
    lambda value: [{"percent": value}] if isinstance(value, str | int | float) else value
)


class Clauses(Settings):
    """The terms, less the fee, which may have to be looked up."""

    measure: Measure = "uptime"
    commitment: Annotated[Percent, Field(gt=0)]
    at_commitment: Literal["met", "breached"] = "met"
    clause: str | None = None  # the agreement's own words, for the letter
    layers: Annotated[tuple[Layer, ...], ONE_OR_MANY] = ()
    verified: bool = True

    window: WindowKind = "month"
    cycle_day: Annotated[int, Field(ge=1, le=31)] = 1
    timezone: ZoneName = "UTC"
    starts: Day | None = None
    ends: Day | None = None  # the last day in force
    lifetime: tuple[Stretch, ...] = ()  # when the resource ran
    denominator: Literal["window", "lifetime", "less_exclusions"] = "window"
    exclusions: tuple[Exclusion, ...] = ()
    maintenance: Maintenance | None = None

    down_when: Literal["any", "all"] = "any"
    min_outage: Duration = timedelta(0)
    outages_over: Duration | None = None
    round_down_to: Duration | None = None
    bucket: Duration | None = None
    down_above: Percent | None = None
    down_at: Annotated[Percent, Field(gt=0)] | None = None
    min_requests: Count = 1
    empty_buckets: Literal["healthy", "left_out"] = "healthy"
    error_statuses: Annotated[tuple[int, ...], ONE_OR_MANY] = ()
    within: Duration | None = None
    at_least: Number | None = None
    measurement: str | None = None
    severities: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    min_samples: Count | None = None

    credits: tuple[Tier, ...] = ()
    affected: Annotated[tuple[Affected, ...], _FOR_ALL_TIME] = ()
    cap: Percent | None = None
    rolling_cap: RollingCap | None = None
    earlier_credits: tuple[EarlierCredit, ...] = ()
    minimum_credit: Amount | None = None
    free_hour_after: Duration | None = None
    deadline: DeadlineRule | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.commitment < 1:
            raise problem_at("commitment", message="is a percentage: write 99.9, not 0.999")
        if self.starts and self.ends and self.ends < self.starts:
            raise problem_at("ends", message="must not be before `starts`")
        if self.cycle_day != 1 and self.window != "billing_cycle":
            raise problem_at("cycle_day", message="needs `window: billing_cycle`")
        if self.commitment == 100 and self.at_commitment == "breached":
            raise problem_at("at_commitment", message="would make every window a breach")
        for index, tier in enumerate(self.credits):
            if any(tier.top == earlier.top for earlier in self.credits[:index]):
                raise problem_at("credits", index, message=f"a second tier below {tier.top}")
            if (tier.per_hour or tier.by_affected) and not self.counts_time:
                raise problem_at("credits", index, message=f"{self.measure} has no hours down")
        return self

    @model_validator(mode="after")
    def _measurable(self) -> Self:
        for key in sorted(keys_foreign_to(self.measure) & self.model_fields_set):
            if getattr(self, key) != Clauses.model_fields[key].default:
                raise problem_at(key, message=f"has no meaning for `measure: {self.measure}`")
        bucket = self.bucket
        if bucket is not None and (
            not bucket or bucket % timedelta(minutes=1) or timedelta(hours=1) % bucket
        ):
            raise problem_at("bucket", message="expected whole minutes that divide an hour")
        if self.down_above is not None and self.down_at is not None:
            raise problem_at("down_at", message="give `down_above` or `down_at`, not both")
        if self.is_mean and (used := [key for key in sorted(_OF_OUTAGES) if getattr(self, key)]):
            raise problem_at(used[0], message="needs a threshold: `down_above` or `down_at`")
        if self.measure == "latency" and (self.within is None) == (self.at_least is None):
            raise problem_at("measure", message="needs a limit: `within: 25ms`, or `at_least`")
        if self.at_least is not None and self.measurement is None:
            raise problem_at("at_least", message="needs the name of a `measurement`")
        if self.measure == "response_time" and self.within is None:
            raise problem_at("measure", message="needs a limit, such as `within: 15m`")
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def counts_time(self) -> bool:
        """Whether it measures time lost. Otherwise it measures a share of events."""
        return self.measure in ("uptime", "error_rate")

    @property
    def is_mean(self) -> bool:
        return self.measure == "error_rate" and self.down_above is None and self.down_at is None

    @property
    def bucket_length(self) -> timedelta:
        return self.bucket or timedelta(minutes=5)

    def window_holding(self, day: date) -> Window:
        return Window.holding(day, self.window, self.zone, self.cycle_day)

    def window_of_month(self, month: date) -> Window:
        """The window that holds the month; of billing cycles, the one that starts in it."""
        return self.window_holding(cycle_start(month, self.cycle_day))

    def in_force(self, window: Window) -> Span:
        """The part of the window that the contract covers, which may be empty."""
        start, end = window.span
        if self.starts:
            start = max(start, midnight(self.starts, self.zone))
        if self.ends:
            end = min(end, midnight(self.ends + timedelta(days=1), self.zone))
        return Span(start, max(start, end))

    def falls_short(self, achieved: Fraction) -> bool:
        promised = ratio(self.commitment)
        return achieved < promised or (achieved == promised and self.at_commitment == "breached")

    def tier_for(self, achieved: Fraction) -> Tier | None:
        """The deepest tier that holds `achieved`."""
        holding = [tier for tier in self.credits if tier.holds(achieved)]
        return min(holding, key=lambda tier: tier.top, default=None)


class Terms(Clauses):
    """All that one window is judged by."""

    fee: Amount | None = None
    posted_maintenance: tuple[Exclusion, ...] = ()  # from the vendor's status page

    def excluded(self, window: Window) -> Spans:
        """An exclusion that names no announcement is taken as agreed, and needs no notice."""
        agreed = Spans(each.span for each in self.exclusions if each.announced is None)
        announced = [*(e for e in self.exclusions if e.announced), *self.posted_maintenance]
        if self.maintenance is None:
            return agreed | Spans(each.span for each in announced)
        return agreed | self.maintenance.excused(announced, window)

    def as_applied_to(self, window: Window) -> dict[str, Any]:
        """The terms as JSON, without defaults or anything that cannot affect this window.

        An edit that concerns another window, or a key added by a later release, leaves it as is.
        """

        def touching(stretches: tuple[Stretch, ...]) -> tuple[Stretch, ...]:
            return tuple(each for each in stretches if each.span.overlaps(window.span))

        months = self.rolling_cap.months if self.rolling_cap else 0
        since, own = (f"{month_start(window.first_day, n):%Y-%m}" for n in (1 - months, 0))
        applied = self.model_copy(
            update={
                "exclusions": touching(self.exclusions),
                "affected": touching(self.affected),
                "lifetime": touching(self.lifetime) or self.lifetime[:1],
                "earlier_credits": tuple(e for e in self.earlier_credits if since <= e.month < own),
                "starts": self.starts if self.starts and self.starts > window.first_day else None,
                "ends": self.ends if self.ends and self.ends < window.last_day else None,
            }
        )
        return applied.model_dump(mode="json", exclude_defaults=True)

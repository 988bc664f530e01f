"""The last day on which a claim may arrive, and the notice that must go before it."""

from collections.abc import Collection, Iterable
from datetime import date, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from probes.settings import Settings
from vendorwatch.sla.values import Day
from vendorwatch.sla.windows import Window

Offset = Annotated[int | None, Field(ge=0, le=1000)]


class Step(Settings):
    months_after_window: Offset = None
    days_after_window: Offset = None
    days_after_incident: Offset = None
    days_after_breach: Offset = None
    business_days_after_window: Offset = None
    business_days_after_incident: Offset = None
    business_days_after_breach: Offset = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(getattr(self, name) is not None for name in Step.model_fields) != 1:
            raise ValueError(f"give exactly one of: {', '.join(Step.model_fields)}")
        return self

    @property
    def rule(self) -> tuple[int, str, str]:
        """The count, its unit, and what it is counted from."""
        name = next(name for name in Step.model_fields if getattr(self, name) is not None)
        unit, _, anchor = name.partition("_after_")
        return getattr(self, name), unit, anchor

    @property
    def anchor(self) -> str:
        return self.rule[2]

    def day_from(self, window: Window, event: date | None, holidays: Collection[date]) -> date:
        """`event` is the day of the incident or the breach, which is day 0."""
        count, unit, anchor = self.rule
        if unit == "months":
            return window.last_day_of_month_after(count)
        day = window.last_day if anchor == "window" or event is None else event
        while count:
            day += timedelta(days=1)
            count -= unit == "days" or (day.weekday() < 5 and day not in holidays)
        return day


class DeadlineRule(Step):
    notice: Step | None = None
    holidays: tuple[Day, ...] = ()
    met_when: Literal["received", "sent"] = "received"

    def last_day(self, window: Window, event_days: Iterable[date], today: date) -> date:
        """Counted from incidents, it is the earliest that has not passed, or else the first."""
        events = sorted(set(event_days)) or [window.last_day]
        days = [self.day_from(window, event, self.holidays) for event in events]
        return next((day for day in days if day >= today), days[0])

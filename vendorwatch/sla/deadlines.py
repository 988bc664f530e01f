"""The last day on which a claim may arrive."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Annotated, Self

from pydantic import Field, model_validator

from probes.settings import Settings
from vendorwatch.sla.windows import Window, month_start

Offset = Annotated[int | None, Field(ge=0, le=1000)]


class DeadlineRule(Settings):
    months_after_window: Offset = None
    days_after_window: Offset = None
    days_after_incident: Offset = None
    business_days_after_window: Offset = None
    business_days_after_incident: Offset = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"give exactly one of: {', '.join(type(self).model_fields)}")
        return self

    def last_day(self, window: Window, outage_days: Iterable[date], today: date) -> date:
        """Counted from incidents, it is the earliest that has not passed, or else the first."""
        [(rule, count)] = self.model_dump(exclude_none=True).items()
        if rule == "months_after_window":
            return month_start(window.last_day, count + 1) - timedelta(days=1)
        anchors = sorted(outage_days) if rule.endswith("incident") else []
        days = [
            _business_days_after(anchor, count)
            if rule.startswith("business")
            else anchor + timedelta(days=count)
            for anchor in anchors or [window.last_day]
        ]
        return next((day for day in days if day >= today), days[0])


def _business_days_after(day: date, count: int) -> date:
    while count:
        day += timedelta(days=1)
        count -= day.weekday() < 5
    return day

"""The calendar periods over which a contract is measured."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal
from zoneinfo import ZoneInfo

from vendorwatch.sla.spans import Span
from vendorwatch.util.instants import Instant, midnight

WindowKind = Literal["month", "quarter", "billing_cycle"]


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def cycle_start(day: date, cycle_day: int, months_later: int = 0) -> date:
    """In a month too short for `cycle_day`, the cycle starts on the month's last day."""
    first = month_start(day, months_later)
    return first.replace(day=min(cycle_day, monthrange(first.year, first.month)[1]))


@dataclass(frozen=True)
class Window:
    label: str  # a billing cycle is named for the month in which it starts
    first_day: date
    last_day: date
    zone: ZoneInfo
    cycle_day: int = 1

    @classmethod
    def holding(cls, day: date, kind: WindowKind, zone: ZoneInfo, cycle_day: int = 1) -> "Window":
        months = 3 if kind == "quarter" else 1
        month = month_start(day, -(day < cycle_start(day, cycle_day)))
        first = cycle_start(month, cycle_day, -((month.month - 1) % months))
        label = f"{first.year}-Q{first.month // 3 + 1}" if kind == "quarter" else f"{first:%Y-%m}"
        last = cycle_start(first, cycle_day, months) - timedelta(days=1)
        return cls(label, first, last, zone, cycle_day)

    @cached_property
    def start(self) -> Instant:
        return midnight(self.first_day, self.zone)

    @cached_property
    def end(self) -> Instant:
        return midnight(self.day_after, self.zone)

    @property
    def day_before(self) -> date:
        return self.first_day - timedelta(days=1)

    @property
    def day_after(self) -> date:
        return self.last_day + timedelta(days=1)

    @cached_property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def last_day_of_month_after(self, months: int) -> date:
        """Months follow the billing cycle, where there is one."""
        return cycle_start(self.day_after, self.cycle_day, months) - timedelta(days=1)

"""The calendar periods over which a contract is measured."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from vendorwatch.instants import Instant, midnight
from vendorwatch.sla.spans import Span

WindowKind = Literal["month", "quarter"]


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


@dataclass(frozen=True)
class Window:
    label: str
    first_day: date
    last_day: date
    zone: ZoneInfo

    @classmethod
    def holding(cls, day: date, kind: WindowKind, zone: ZoneInfo) -> "Window":
        months = 3 if kind == "quarter" else 1
        first = month_start(day, -((day.month - 1) % months))
        label = f"{first.year}-Q{first.month // 3 + 1}" if kind == "quarter" else f"{first:%Y-%m}"
        return cls(label, first, month_start(first, months) - timedelta(days=1), zone)

    @property
    def start(self) -> Instant:
        return midnight(self.first_day, self.zone)

    @property
    def end(self) -> Instant:
        return midnight(self.day_after, self.zone)

    @property
    def day_after(self) -> date:
        return self.last_day + timedelta(days=1)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

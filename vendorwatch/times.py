"""Reading times as people and programs write them, without ever guessing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from enum import StrEnum

from vendorwatch.instants import Instant, instant_of

_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)\b")
_EPOCH = re.compile(r"(\d{10})(?:\.(\d+)|((?:\d{3}){0,3}))")
_CLOCK = re.compile(r"\d:\d\d|T\d\d")
_EARLIEST_YEAR = 2000
# Only abbreviations that mean one thing: CST, IST and BST each name several zones.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9, "CDT": -5} | {
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def date_order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """The order that a file's own dates prove, as 25/03/2026 does."""
    for text in texts:
        if match := _NUMERIC_DATE.match(text):
            if int(match[1]) > 12:
                return DateOrder.DAY_FIRST
            if int(match[3]) > 12:
                return DateOrder.MONTH_FIRST
    return None


@dataclass(frozen=True)
class TimeReader:
    zone: tzinfo | None = None  # for times that name none
    order: DateOrder | None = None

    def read(self, text: str) -> Instant:
        """Raises `ValueError` with the cause and the fix."""
        if epoch := _EPOCH.fullmatch(text):
            return int(epoch[1] + f"{epoch[2] or epoch[3] or '':0<3}"[:3])
        if not _CLOCK.search(text):
            raise ValueError(f"{text!r} is not a date with a time, such as 2026-03-08T02:00:00Z")
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = self._read_loosely(text)
        if moment.year < _EARLIEST_YEAR:
            raise ValueError(f"{text!r} is before {_EARLIEST_YEAR}")
        return instant_of(moment if moment.tzinfo else self._localized(moment, text))

    def _read_loosely(self, text: str) -> datetime:
        from dateutil import parser

        # People mean "UTC+2" as an offset of +2, and dateutil takes it as POSIX does, for -2.
        spelled = re.sub(r"\b(?:UTC|GMT)\s*(?=[+-]\d)", "", self._with_iso_date(text))
        try:
            first, second = (
                parser.parse(spelled, default=default, tzinfos=_zone_for)
                for default in (datetime(2004, 1, 1), datetime(2008, 3, 3))  # noqa: DTZ001
            )
        except (parser.ParserError, OverflowError):
            raise ValueError(f"{text!r} is not a time, such as 2026-03-08T02:00:00Z") from None
        if first != second:
            raise ValueError(f"{text!r} lacks its year, month or day")
        return first

    def _with_iso_date(self, text: str) -> str:
        match = _NUMERIC_DATE.match(text)
        if not match:
            return text
        left, right, year = int(match[1]), int(match[3]), int(match[4])
        order = self.order or date_order_shown_by([text])
        if order is None and left != right:
            raise ValueError(
                f"in {text!r} the day and the month could be swapped; "
                "say which comes first with --date-order dmy or mdy"
            )
        day, month = (left, right) if order is DateOrder.DAY_FIRST else (right, left)
        try:
            return f"{date(year if year > 99 else 2000 + year, month, day)}{text[match.end() :]}"
        except ValueError:
            raise ValueError(f"{text!r} is no date in the order {order}") from None

    def _localized(self, moment: datetime, text: str) -> datetime:
        if self.zone is None:
            raise ValueError(f"{text!r} has no time zone; name one with --timezone, such as UTC")
        local = moment.replace(tzinfo=self.zone)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise ValueError(
                f"the clocks of {self.zone} skip or repeat {text!r}; write it with its offset"
            )
        return local


def _zone_for(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset)) if offset else UTC
    if name is None:
        return None
    if name not in _ZONE_HOURS:
        raise ValueError(f"the zone {name} is unknown or ambiguous; write an offset such as +05:30")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))

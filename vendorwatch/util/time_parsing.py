"""Reading times as people and programs write them, without ever guessing."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from enum import StrEnum
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from vendorwatch.util.instants import MINUTE, SECOND, Instant, instant_of

_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_EPOCH = re.compile(r"(\d{10})(?:[.,](\d+)|((?:\d{3}){0,3}))")
_CLOCK = re.compile(r"\d:\d\d(?!:\d(?!\d))|T\d{4}")
_CUT_CLOCK = re.compile(r":\d?$")
_WITHIN_HOUR = re.compile(
    r"(.*?(?<![\d:+-])\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?![\d:.,])(.*)"
)
_SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d{5,})?|[3-6]\d{4}[.,]\d{0,3}5")
_NAMED_ZONE = re.compile(r"(.*\S)(?: +|\[)([A-Z][A-Za-z]+(?:/[A-Z][\w-]+)+)\]?")
_ZONE_IN_TITLE = re.compile(
    r"(?:UTC|GMT)[+-][01]?\d(?::[0-5]\d)?(?![\d:])|(?<=[(\[])[A-Z][a-z]+(?:/[A-Z][\w-]+)+"
)
_EXPONENT = re.compile(r"1[.,](\d+)e\+?(0?9|12)", re.IGNORECASE)
_YEARS = range(2000, 9000)
# Only abbreviations that mean one thing: CST, IST and BST each name several zones.
ZONE_HOURS = (
    {"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
    | {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
    | {"SAST": 2, "MSK": 3, "SGT": 8, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9}
    | {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
)


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def has_numeric_date(text: str) -> bool:
    return bool(_NUMERIC_DATE.search(text))


def is_bare_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d+[/.-]\d+[/.-]\d+|(?!.*\dT\d)[^:]*[A-Za-z]{3}[^:]*\d", text))


def with_clock(text: str) -> str:
    return f"{text} 00:00" if ":" not in text and is_bare_date(text) else text


def date_order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """The order that a file's own dates prove, as 25/03/2026 does."""
    for text in texts:
        if match := _NUMERIC_DATE.search(text):
            if int(match[1]) > 12:
                return DateOrder.DAY_FIRST
            if int(match[3]) > 12:
                return DateOrder.MONTH_FIRST
    return None


def zone_in(titles: Iterable[str]) -> tzinfo | None:
    """The zone that every title gives, as `Time (UTC+2)` and `Time (Asia/Tokyo)` do."""
    said = {found and found[0] for found in map(_ZONE_IN_TITLE.search, titles)}
    if len(said) != 1 or not (name := said.pop()):
        return None
    if "/" in name:
        return ZoneInfo(name) if name in available_timezones() else None
    hours, _, minutes = name[4:].partition(":")
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(offset if name[3] == "+" else -offset)


@dataclass(frozen=True)
class TimeReader:
    zone: tzinfo | None = None  # for times that name none
    order: DateOrder | None = None
    _hours: dict[tuple[str, str], Instant | None] = field(default_factory=dict, compare=False)

    def read(self, text: str) -> Instant:
        """Raises `ValueError` with the cause and the fix."""
        if len(text) == 20 and text[-1] == "Z" and text[0] == "2" and text[16] == ":":
            try:
                return int(datetime.fromisoformat(text).timestamp()) * SECOND
            except ValueError:
                return self._read(text)
        # Parsing is slow and a file has many times an hour, so each hour is parsed once.
        if parts := _WITHIN_HOUR.fullmatch(text):
            before, minutes, seconds, fraction, after = parts.groups()
            if (before, after) not in self._hours:
                self._hours[before, after] = self._start_of_hour(before, after)
            if hour := self._hours[before, after]:
                within = int(minutes) * MINUTE + (int(seconds) * SECOND if seconds else 0)
                return hour + within + (int(f"{fraction:0<3}"[:3]) if fraction else 0)
        return self._read(text)

    def _start_of_hour(self, before: str, after: str) -> Instant | None:
        """None unless the hour is an ordinary one, in which the clocks do not change."""
        try:
            first, last = (self._read(f"{before}:{minute}:00{after}") for minute in ("00", "59"))
        except ValueError:
            return None
        return first if last - first == 59 * MINUTE else None

    def _read(self, text: str) -> Instant:
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).replace("−", "-")
        if named := _NAMED_ZONE.fullmatch(text):
            return TimeReader(_zone_called(named[2]), self.order).read(named[1])
        if rounded := _EXPONENT.fullmatch(text):
            if len(rounded[1]) < 9:
                raise ValueError(f"{text!r} has lost digits; format the column as whole numbers")
            text = f"1{rounded[1][:9]}.{rounded[1][9:]}0"
        if epoch := _EPOCH.fullmatch(text):
            return int(epoch[1] + f"{epoch[2] or epoch[3] or '':0<3}"[:3])
        if _SPREADSHEET_DAY.fullmatch(text):
            seconds = round(float(text.replace(",", ".")) * 86400)
            day_zero = datetime(1899, 12, 30)  # noqa: DTZ001
            return instant_of(self._localized(day_zero + timedelta(seconds=seconds), text))
        if not _CLOCK.search(text) or _CUT_CLOCK.search(text) or len(text) > 100:
            raise ValueError(f"{text!r} is not a date with a time, such as 2026-03-08T02:00:00Z")
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = self._read_loosely(text)
        if moment.year not in _YEARS:
            raise ValueError(f"{text!r} is before {_YEARS[0]} or too far ahead")
        return instant_of(moment if moment.tzinfo else self._localized(moment, text))

    def _read_loosely(self, text: str) -> datetime:
        from dateutil import parser

        # People mean "UTC+2" as an offset of +2, and dateutil takes it as POSIX does, for -2.
        spelled = re.sub(r"\b(?:UTC|GMT)\s*(?=[+-]\d)", "", self._with_iso_date(text))
        spelled = re.sub(r"(?<=[+-]\d{4}) (\(.*\)|[A-Z]{3,5})$", "", spelled)  # JavaScript, Go
        spelled = re.sub(r"(?<=/\d{4}):", " ", spelled)  # web servers' logs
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
        match = _NUMERIC_DATE.search(text)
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
            spelled = date(year if year > 99 else 2000 + year, month, day)
        except ValueError:
            raise ValueError(f"{text!r} is no date in the order {order}") from None
        return f"{text[: match.start()]}{spelled}{text[match.end() :]}"

    def _localized(self, moment: datetime, text: str) -> datetime:
        if self.zone is None:
            raise ValueError(f"{text!r} has no time zone; name one with --timezone, such as UTC")
        local = moment.replace(tzinfo=self.zone)
        if local.utcoffset() != local.replace(fold=1).utcoffset():
            raise ValueError(
                f"the clocks of {self.zone} skip or repeat {text!r}; write it with its offset"
            )
        return local


def _zone_called(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"the zone {name} is unknown") from None


def _zone_for(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        if abs(offset) >= 86400:
            raise ValueError("an offset from UTC must be less than a day")
        return timezone(timedelta(seconds=offset)) if offset else UTC
    if name is None:
        return None
    if name not in ZONE_HOURS:
        raise ValueError(f"the zone {name} is unknown or ambiguous; write an offset such as +05:30")
    return timezone(timedelta(hours=ZONE_HOURS[name]))

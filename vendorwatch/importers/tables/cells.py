"""Numbers, lengths of time and statuses, as people and spreadsheets write them.

Each function raises `ValueError` with the cause.
"""

import re
import unicodedata
from decimal import Decimal

from probes.durations import parse_duration
from probes.observation import Outcome
from vendorwatch.util.instants import HOUR, MINUTE, SECOND

_BLANKS = {"", "-", "–", "—", "null", "none", "nan", "nat", "n/a", "na", "#n/a"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([., '])\d{2,3}(?=\1))*([., '])\d{3}")
_NUMBER = re.compile(r"([-+]?)([\d., ']*\d)(e[-+]?\d{1,2})?")
_UNITS = {
    "ns|nanos|nanoseconds": 1e-6,
    "μs|micros|microseconds": 1e-3,
    "ms|millis|milliseconds": 1,
    "s|secs?|seconds": SECOND,
    "mins?|minutes": MINUTE,
    "h|hrs|hours": HOUR,
}
_OUTCOMES = {
    word: outcome
    for outcome, words in {
        Outcome.OK: "ok up success successful succeeded pass passed passing healthy operational "
        "online available true yes 1",
        Outcome.FAILED: "failed down fail failure failing error outage unhealthy offline "
        "unavailable unreachable timeout critical false no 0 000",
        Outcome.UNKNOWN: "unknown paused skipped n/a nan pending maintenance unconfirmed degraded "
        "started",
    }.items()
    for word in words.split()
}


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS


def number_of(text: str, delimiter: str | None = None, *, whole: bool = False) -> Decimal:
    """Reads `1,234.5`, `1.234,5` and `1 234,5`.

    `1,234` and `1.234` can be read two ways. A file's delimiter settles that where it shows the
    writer's habit, and so does knowing that the number is whole.
    """
    spelled = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("’", "'")  # noqa: RUF001
    match = _NUMBER.fullmatch(spelled)
    if not match:
        raise ValueError(f"{text!r} is not a number")
    sign, digits, exponent = match.groups("")
    if not exponent and _GROUPED.fullmatch(digits) and _is_grouping(digits, delimiter, whole):
        return Decimal(sign + re.sub(r"\D", "", digits))
    before, after = re.fullmatch(r"(.*?)(?:[.,](\d+))?", digits).groups("0")  # type: ignore[union-attr]
    if before and not before.isdigit() and not _GROUPED.fullmatch(before):
        raise ValueError(f"{text!r} is not a number")
    return Decimal(sign + re.sub(r"\D", "", before) + "." + after + exponent)


def _is_grouping(digits: str, delimiter: str | None, whole: bool) -> bool:
    marks = re.sub(r"\d", "", digits)
    if marks not in (".", ","):
        return len(set(marks)) == 1
    if marks == "." and delimiter != ";":
        return False
    if whole or delimiter == ",":
        return True
    raise ValueError(f"{digits!r} could have a decimal mark or a thousands mark; write it without")


def count_of(text: str, delimiter: str | None = None) -> int:
    if text.isascii() and text.isdigit() and len(text) < 16:
        return int(text)
    number = number_of(text, delimiter, whole=True)
    if not 0 <= number < 10**15 or number % 1:
        raise ValueError(f"{text!r} is not a count, which is a whole number and not negative")
    return int(number)


def unit_in(title: str) -> float | None:
    """The milliseconds in the unit that a title such as `Duration (min)` names."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", unicodedata.normalize("NFKC", title)).lower()
    return next((size for name, size in _UNITS.items() if re.search(rf"\b({name})\b", words)), None)


def length_of(text: str, unit: float | None, delimiter: str | None = None) -> float:
    """Milliseconds, from `1h 5m`, `1:05:00`, or a number of the column's unit."""
    if unit and delimiter != ";" and len(text) < 12 and text.replace(".", "", 1).isdecimal():
        return float(text) * unit
    if clock := re.fullmatch(r"(\d{1,5}):([0-5]\d):([0-5]\d(?:\.\d+)?)", text):
        return int(clock[1]) * HOUR + int(clock[2]) * MINUTE + float(clock[3]) * SECOND
    if re.search(r"[a-z]\.?$", text.lower()):
        try:
            return parse_duration(re.sub(r",\s|\band\b|\.$", " ", text)).total_seconds() * SECOND
        except ValueError:
            raise ValueError(f"{text!r} is not a length of time, such as 5m") from None
    number = number_of(text, delimiter)
    if unit is None:
        raise ValueError(f"{text!r} has no unit; name it with --unit ns, us, ms, s, min or h")
    if not 0 <= number < 10**12:
        raise ValueError(f"{text!r} is not a length of time")
    return float(number * Decimal(str(unit)))


def spelling_of_status(status: str) -> str:
    """One spelling for `Up` and `up!`, and for `1`, `1.0` and `1E+00`."""
    word = re.sub(r"[.,]0+$|[.!]$", "", unicodedata.normalize("NFKC", status).casefold())
    if re.fullmatch(r"\d([.,]\d+)?e\+0\d", word):
        return f"{float(word.replace(',', '.')):g}"
    return word


def outcome_of(status: str) -> Outcome:
    word = spelling_of_status(status)
    if word in _OUTCOMES:
        return _OUTCOMES[word]
    if code := re.fullmatch(r"(?:http )?([1-5])\d\d(?: \D+)?", word):
        return {"4": Outcome.UNKNOWN, "5": Outcome.FAILED}.get(code[1], Outcome.OK)
    raise ValueError(f"{status!r} is not a status; expected up, down or unknown")

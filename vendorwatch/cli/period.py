"""The options that choose a period of a vendor's history."""

import re
from datetime import UTC, date, timedelta
from typing import Annotated

from vendorwatch.cli.common import parsed, valued
from vendorwatch.sla.spans import Span
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import Instant, midnight
from vendorwatch.util.time_parsing import TimeReader

From = Annotated[
    str | None, valued("DATE", "The first day. Default: a year before the last.", "--from")
]
To = Annotated[str | None, valued("DATE", "The last day, in UTC. Default: today.", "--to")]


def period_from(start: str | None, end: str | None, now: Instant) -> Span:
    from vendorwatch.diligence.audit.figures import year_until

    last = parsed("--to", end, lambda text: _span_of(text).end) if end else now
    first = parsed("--from", start, _span_of).start if start else year_until(last).start
    if first >= last:
        raise InputError("--from must be before --to, which is today unless you give it")
    return Span(first, last)


def _span_of(text: str) -> Span:
    """A month, a day or an instant."""
    parts = re.fullmatch(r"(2\d{3})[-/](\d\d?)(?:[-/](\d\d?))?", text.strip())
    if not parts and ":" not in text:
        raise ValueError(f"expected a date such as 2026-03-31, not {text!r}")
    if not parts:
        return Span(*[TimeReader(UTC).read(text)] * 2)
    first = date(*map(int, parts.groups("1")))
    after = first + timedelta(days=1) if parts[3] else (first + timedelta(days=31)).replace(day=1)
    return Span(midnight(first), midnight(after))

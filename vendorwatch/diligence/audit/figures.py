"""What a list of incidents adds up to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from statistics import median
from typing import Any, Self

from dateutil.relativedelta import relativedelta

from probes.stats import percentile
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.status.incidents import Detail, Incident
from vendorwatch.util import instants
from vendorwatch.util.formatting import percent_digits

LONGEST_FAIR_SILENCE = 2 * instants.HOUR


def year_until(end: instants.Instant) -> Span:
    return Span(instants.instant_of(instants.datetime_of(end) - relativedelta(years=1)), end)


def minutes(length: float) -> float:
    return round(length / instants.MINUTE, 2)


@dataclass(frozen=True)
class Month:
    label: str
    incidents: int  # begun in it
    down: int  # their union, with that of earlier ones that reach into it
    coverage: Fraction  # how much of it the history covers

    @property
    def is_known(self) -> bool:
        return bool(self.coverage or self.incidents or self.down)

    def to_json(self) -> dict[str, Any]:
        return {
            "month": self.label,
            "incidents": self.incidents,
            "minutes": minutes(self.down),
            "coverage_percent": percent_digits(self.coverage),
        }


def by_month(incidents: Sequence[Incident], covered: Spans, period: Span) -> Iterator[Month]:
    # An open incident has no length yet.
    down = Spans(each.admitted for each in incidents if each.end is not None)
    starts = (each.start for each in incidents if period.start <= each.start < period.end)
    begun = Counter(f"{instants.date_of(start):%Y-%m}" for start in starts)
    first = instants.date_of(period.start).replace(day=1)
    while instants.midnight(first) < period.end:
        following = first + relativedelta(months=1)
        span = Span(
            max(instants.midnight(first), period.start),
            min(instants.midnight(following), period.end),
        )
        share = Fraction(covered.within(span).length, span.length)
        yield Month(f"{first:%Y-%m}", begun[f"{first:%Y-%m}"], down.within(span).length, share)
        first = following


@dataclass(frozen=True)
class Lengths:
    """Of incidents that have one. A single post after the fact shows none."""

    each: list[int]  # shortest first

    @classmethod
    def from_start(cls, incidents: Sequence[Incident]) -> Self:
        return cls(sorted(filter(None, (i.end and i.end - i.start for i in incidents))))

    @classmethod
    def from_first_post(cls, incidents: Sequence[Incident]) -> Self:
        waits = (i.end - max(i.start, i.posted or i.start) for i in incidents if i.end)
        return cls(sorted(wait for wait in waits if wait > 0))

    def to_json(self) -> dict[str, Any] | None:
        if not self.each:
            return None
        return {
            "incidents": len(self.each),
            "median_minutes": minutes(median(self.each)),
            "mean_minutes": minutes(sum(self.each) / len(self.each)),
            "p90_minutes": minutes(percentile(self.each, 90)),
            "longest_minutes": minutes(self.each[-1]),
        }


def longest_silence(incident: Incident) -> Span | None:
    """Between two posts while it was open. None unless the feed shows two such posts."""
    if incident.detail == Detail.GLIMPSE:
        return None
    during = [each.at for each in incident.updates if each.at <= incident.admitted.end]
    # The closing post may come after the time that it gives as the end.
    closing = [incident.admitted.end] if during and len(during) < len(incident.updates) else []
    gaps = (Span(*pair) for pair in pairwise(during + closing))
    return max(gaps, key=lambda gap: gap.length, default=None)

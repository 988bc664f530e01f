"""Each UTC day of a stream, reduced to intervals and counts so that raw rows are read once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import quantiles
from typing import Any

from sqlalchemy import select, update

from probes.observation import Outcome
from vendorwatch.evidence.ledger import Ledger
from vendorwatch.evidence.observations import Record, Stream, days_touched_by, records_of
from vendorwatch.evidence.schema import days
from vendorwatch.hashing import digest
from vendorwatch.instants import DAY, SECOND
from vendorwatch.sla.checks import INFLUENCE, timeline_of
from vendorwatch.sla.spans import Span
from vendorwatch.sla.timeline import Timeline


def span_of_day(day: int) -> Span:
    return Span(day * DAY, (day + 1) * DAY)


def days_over(span: Span) -> range:
    return range(span.start // DAY, (span.end - 1) // DAY + 1)


def with_margins(span: Span) -> Span:
    """The span and all time from which a check can bear on it."""
    return Span(span.start - INFLUENCE, span.end + INFLUENCE)


@dataclass(frozen=True)
class Rollup:
    stream: Stream
    day: int
    timeline: Timeline
    digest: str | None  # of the day's records, if it has any
    counts: dict[str, int]  # by outcome, and `quarantined`
    p50_ms: float | None  # of successful attempts
    p95_ms: float | None

    @property
    def span(self) -> Span:
        return span_of_day(self.day)

    def to_json(self) -> dict[str, Any]:
        stored = vars(self) | {"timeline": self.timeline.to_json()}
        del stored["stream"], stored["day"]
        return stored

    @classmethod
    def from_json(cls, stream: Stream, day: int, stored: dict[str, Any]) -> "Rollup":
        fields: dict[str, Any] = stored | {"timeline": Timeline.from_json(stored["timeline"])}
        return cls(stream, day, **fields)


def roll_up(stream: Stream, day: int, nearby: Sequence[Record]) -> Rollup:
    """`nearby` holds the records of the day and of its margins, oldest first."""
    span = span_of_day(day)
    own = [record for record in nearby if span.start <= record.at < span.end]
    times = [record.seconds * SECOND for record in own if record.judged == Outcome.OK]
    # A single sample is its own every percentile, but `quantiles` wants two.
    cuts = (
        quantiles(times * 2 if len(times) == 1 else times, n=20, method="inclusive")
        if times
        else []
    )
    return Rollup(
        stream,
        day,
        timeline=timeline_of([record.as_check() for record in nearby]).within(span),
        digest=digest(own) if own else None,
        counts=dict(Counter("quarantined" if r.quarantined else r.outcome for r in own)),
        p50_ms=round(cuts[9], 1) if cuts else None,
        p95_ms=round(cuts[18], 1) if cuts else None,
    )


def roll_up_all(records: Iterable[Record], span: Span) -> list[Rollup]:
    """What `rollups_over` gives, but from records in hand and with no ledger."""
    nearby: dict[tuple[Stream, int], list[Record]] = defaultdict(list)
    for record in sorted(records, key=lambda each: each.at):
        for day in days_touched_by(record.at):
            nearby[record.stream, day].append(record)
    wanted = days_over(span)
    return [roll_up(*key, nearby[key]) for key in sorted(nearby) if key[1] in wanted]


def rollups_over(
    ledger: Ledger, vendor: str, span: Span, series: Iterable[str] | None = None
) -> list[Rollup]:
    """The days that touch `span`, rolled up anew where evidence has arrived since."""
    wanted = days_over(span)
    query = select(days).where(
        days.c.vendor == vendor, days.c.day >= wanted.start, days.c.day < wanted.stop
    )
    if series is not None:
        query = query.where(days.c.series.in_(list(series)))
    rollups = []
    for row in ledger.rows(query.order_by(*days.primary_key)):
        stream = Stream(row.vendor, row.series, row.vantage)
        if row.rolled == row.changes:
            rollups.append(Rollup.from_json(stream, row.day, row.rollup))
            continue
        nearby = records_of(ledger, stream, with_margins(span_of_day(row.day)))
        rollups.append(roll_up(stream, row.day, nearby))
        ledger.execute(
            update(days)
            .where(stream.matches(days), days.c.day == row.day)
            .values(rolled=row.changes, rollup=rollups[-1].to_json())
        )
    return rollups

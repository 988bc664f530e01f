"""One vendor's day, series by series."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from sqlalchemy import func, select

from vendorwatch.compliance.sources import sources_over
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Stream
from vendorwatch.evidence.utc_days import span_of_day
from vendorwatch.ledger.database import Ledger
from vendorwatch.ledger.schema import days, observations
from vendorwatch.sla.checks import SPARSEST_INTERVAL
from vendorwatch.sla.spans import Span
from vendorwatch.sla.timeline import Timeline
from vendorwatch.util.instants import Instant, millis


@dataclass(frozen=True)
class SeriesHealth:
    series: str
    timeline: Timeline
    # Since the series began. None unless a probe ticks often enough to measure uptime.
    coverage: Fraction | None
    counts: Counter[str]
    p50_ms: float | None  # from the slowest vantage
    p95_ms: float | None


def day_health(deployment: Deployment, vendor: str, day: int) -> list[SeriesHealth]:
    span = span_of_day(day)
    elapsed = Span(span.start, max(span.start + 1, min(span.end, deployment.now())))
    probes = deployment.config.vendor(vendor).probes
    current = deployment.series_names[vendor].current
    own = deployment.ledger.of_vendor(days, vendor)
    stored = select(days.c.series).where(own, days.c.day == day).order_by(days.c.series)
    names = dict.fromkeys(
        [*probes, *(current(row.series) for row in deployment.ledger.rows(stored))]
    )
    health = []
    for series, source in sources_over(deployment, vendor, names, span).items():
        parts = [rollup for rollup in source.rollups if rollup.counts]
        if not parts and series not in probes:
            continue
        timeline = source.timeline.within(elapsed)
        continuous = series in probes and millis(probes[series].every) <= SPARSEST_INTERVAL
        watched = Span(max(elapsed.start, _first_probed(deployment, vendor, series)), elapsed.end)
        is_measured = continuous and watched.length > 0
        health.append(
            SeriesHealth(
                series,
                timeline,
                coverage=Fraction(timeline.seen.within(watched).length, watched.length)
                if is_measured
                else None,
                counts=sum((Counter(part.counts) for part in parts), Counter()),
                p50_ms=max((p.p50_ms for p in parts if p.p50_ms), default=None),
                p95_ms=max((p.p95_ms for p in parts if p.p95_ms), default=None),
            )
        )
    return health


def _first_probed(deployment: Deployment, vendor: str, series: str) -> Instant:
    ledger, stream = deployment.ledger, Stream(vendor, series, deployment.config.vantage)
    first = select(func.min(observations.c.at))
    by_name = (first.where(each.matches(observations)) for each in stream.as_stored(ledger))
    return min(filter(None, map(ledger.value, by_name)), default=deployment.now())


def days_with_evidence(ledger: Ledger, vendor: str | None = None) -> list[int]:
    query = select(days.c.day).distinct().order_by(days.c.day)
    if vendor:
        query = query.where(ledger.of_vendor(days, vendor))
    return [row.day for row in ledger.rows(query)]

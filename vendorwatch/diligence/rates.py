"""How often tunnels fail and sandboxes die, and whether two tunnels really differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from probes.observation import Layer, Outcome
from probes.stats import percentile
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.intervals import Estimate, chance_if_alike, frequency, proportion
from vendorwatch.evidence.observations import Record, records_of, streams_of
from vendorwatch.evidence.periods import annotations_over
from vendorwatch.sla.spans import Span
from vendorwatch.watch.series import Series

_SECONDS_IN_1000_HOURS = 3_600_000


@dataclass(frozen=True)
class TunnelRate:
    vendor: str
    series: str
    attempts: int  # those that were ok or failed
    failed: int
    failed_in_setup: int
    unknown: int
    failure_percent: Estimate | None
    setup_p50_ms: float | None
    reply_p50_ms: float | None

    @property
    def name(self) -> str:
        return f"{self.vendor}/{self.series}"


@dataclass(frozen=True)
class Comparison:
    worse: TunnelRate
    better: TunnelRate
    p_value: float
    told_apart: bool


@dataclass(frozen=True)
class DeathRate:
    vendor: str
    series: str
    deaths: int
    hours: float
    lived_through: int  # checks that went unanswered while the sandbox ran on
    per_1000_hours: Estimate | None


def is_tunnel(series: Series) -> bool:
    return series.probe.is_tunnel


def tunnel_rate(
    deployment: Deployment, series: Series, span: Span, confidence: float
) -> TunnelRate:
    counts: Counter[str] = Counter()
    times: dict[str, list[float]] = {"setup_ms": [], "reply_ms": []}
    for outcome, record in judged_records(deployment, series, span):
        # A sandbox that could not be created says nothing of the tunnel from it.
        if record.layer != Layer.NETWORK:
            outcome = Outcome.UNKNOWN
        counts[outcome] += 1
        measured = record.measured
        counts["setup"] += outcome == Outcome.FAILED and measured.get("setup_ms") is None
        for name, samples in times.items():
            if outcome == Outcome.OK and measured.get(name) is not None:
                samples.append(measured[name])
    failed, attempts = counts[Outcome.FAILED], counts[Outcome.FAILED] + counts[Outcome.OK]
    setup, reply = (percentile(samples, 50) if samples else None for samples in times.values())
    rate = proportion(failed, attempts, confidence).times(100) if attempts else None
    tally = (attempts, failed, counts["setup"], counts[Outcome.UNKNOWN])
    return TunnelRate(series.vendor, series.name, *tally, rate, setup, reply)


def compare(rates: Sequence[TunnelRate], confidence: float) -> list[Comparison]:
    measured = [each for each in rates if each.attempts]
    comparisons = []
    for pair in combinations(measured, 2):
        worse, better = sorted(pair, key=lambda each: each.failed / each.attempts, reverse=True)
        chance = chance_if_alike((worse.failed, worse.attempts), (better.failed, better.attempts))
        comparisons.append(Comparison(worse, better, chance, chance < 1 - confidence))
    return comparisons


def death_rate(deployment: Deployment, series: Series, span: Span, confidence: float) -> DeathRate:
    deaths, seconds, lived_through = 0, 0.0, 0
    for outcome, record in judged_records(deployment, series, span):
        if outcome != Outcome.UNKNOWN:
            measured = record.measured
            deaths += outcome == Outcome.FAILED and measured.get("died") is True
            seconds += measured.get("watched_seconds", 0)
            lived_through += measured.get("lived_through", 0)
    rate = frequency(deaths, seconds / _SECONDS_IN_1000_HOURS, confidence) if seconds > 0 else None
    return DeathRate(series.vendor, series.name, deaths, seconds / 3600, lived_through, rate)


def judged_records(
    deployment: Deployment, series: Series, span: Span
) -> Iterator[tuple[str, Record]]:
    """Every vantage's observations, with their outcomes after quarantine and corrections."""
    ledger, names = deployment.ledger, deployment.series_names[series.vendor].all_of(series.name)
    newest_first = annotations_over(ledger, series.vendor, names, span)[::-1]
    for stream in streams_of(ledger, series.vendor, names):
        for record in records_of(ledger, stream, span):
            corrections = (
                c.outcome for c in newest_first if c.span.start <= record.at < c.span.end
            )
            yield next(corrections, record.judged), record

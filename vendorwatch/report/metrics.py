"""Prometheus metrics, read from the ledger, so that they outlive any one watch run."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from probes.observation import Outcome
from vendorwatch.claims.claim import UNFILED
from vendorwatch.claims.store import all_claims
from vendorwatch.compliance.assessment import assess_month
from vendorwatch.deployment import Deployment
from vendorwatch.sla.statement import Statement, Verdict
from vendorwatch.util.instants import SECOND
from vendorwatch.watch.current_state import state_of
from vendorwatch.watch.own_health import own_health
from vendorwatch.watch.series import series_of

Samples = Iterable[tuple[Sequence[str], float]]


class LedgerCollector(Collector):
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._series()
        yield from self._contracts()
        yield from self._own()

    def _series(self) -> Iterator[GaugeMetricFamily]:
        readings = {
            (series.vendor, series.name): state_of(self._deployment, series)
            for series in series_of(self._deployment.config)
        }
        judged = {key: r.outcome for key, r in readings.items() if r.outcome != Outcome.UNKNOWN}
        latest = {key: reading.latest for key, reading in readings.items() if reading.latest}
        yield _gauge(
            "series_up",
            "1 if the latest observation is ok, 0 if it failed; absent while unknown.",
            "vendor series",
            ((key, outcome == Outcome.OK) for key, outcome in judged.items()),
        )
        yield _gauge(
            "series_duration_seconds",
            "How long the latest attempt took.",
            "vendor series",
            ((key, record.seconds) for key, record in latest.items()),
        )
        yield _gauge(
            "series_last_observation_timestamp_seconds",
            "When the latest attempt began.",
            "vendor series",
            ((key, record.at / SECOND) for key, record in latest.items()),
        )

    def _contracts(self) -> Iterator[GaugeMetricFamily]:
        statements = {(a.vendor, a.contract): a.statement for a in assess_month(self._deployment)}
        figures: dict[str, tuple[str, Callable[[Statement], float]]] = {
            "contract_breached": (
                "1 if the present window is breached.",
                lambda each: each.verdict is Verdict.BREACHED,
            ),
            "contract_budget_left_seconds": (
                "Downtime that the present window still allows.",
                lambda each: each.budget_left / SECOND,
            ),
            "contract_coverage_ratio": (
                "How much of the window so far was seen.",
                lambda each: float(each.coverage),
            ),
        }
        for name, (meaning, figure) in figures.items():
            samples = (
                (key, figure(statement))
                for key, statement in statements.items()
                if "budget" not in name or statement.events is None  # a ratio has no time to spend
            )
            yield _gauge(name, meaning, "vendor contract", samples)
        claims, now = all_claims(self._deployment.ledger), self._deployment.now()
        states = Counter((claim.vendor, str(claim.state)) for claim in claims)
        yield _gauge("claims", "Claims in each state.", "vendor state", states.items())
        left = {(c.id,): c.days_left(now) for c in claims if c.state in UNFILED}
        yield _gauge(
            "claim_days_left",
            "Days to the deadline of each unfiled claim.",
            "claim",
            ((key, days) for key, days in left.items() if days is not None),
        )

    def _own(self) -> Iterator[GaugeMetricFamily]:
        health = own_health(self._deployment)
        on_duty = (((name,), value) for name, value in health.vantages.items())
        yield _gauge("watcher_on_duty", "1 if the vantage has a watcher.", "vantage", on_duty)
        for name, meaning, value in (
            ("unwatched_vendors", "Vendors that nobody probes.", len(health.unwatched)),
            ("stuck_alerts", "Alerts undelivered for over 5 minutes.", health.stuck_alerts),
            ("unsealed_days", "Finished days that are not in the archive.", health.unsealed_days),
            ("overdue_leases", "Sandboxes that outlived their time.", health.overdue_leases),
        ):
            yield _gauge(name, meaning, "", [((), value)])


def _gauge(name: str, meaning: str, labels: str, samples: Samples) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"vendorwatch_{name}", meaning, labels=labels.split())
    for values, value in samples:
        family.add_metric(values, value)
    return family

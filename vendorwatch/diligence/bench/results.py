"""Benchmark results in the ledger. They are kept apart from the evidence."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import func, insert, select

from probes.observation import Measurement, Observation
from vendorwatch.deployment import Deployment
from vendorwatch.ledger.database import Ledger
from vendorwatch.ledger.schema import benchmarks
from vendorwatch.util.instants import HOUR, Instant, instant_of, iso, millis

# The schedule ticks hourly. Without this slack each run would slip an hour later than the last.
_SLACK = HOUR // 2


class BenchResult(NamedTuple):
    vendor: str
    workload: str
    at: Instant
    seconds: float
    outcome: str
    stage: str | None
    cause: str | None
    measurements: Mapping[str, Measurement]
    curves: Mapping[str, list[float]]

    @classmethod
    def of(
        cls, seen: Observation, workload: str, curves: Mapping[str, list[float]]
    ) -> "BenchResult":
        ending = (seen.seconds, str(seen.outcome), seen.stage, seen.cause)
        at, measurements = instant_of(seen.at), dict(seen.measurements)
        return cls(seen.vendor, str(workload), at, *ending, measurements, dict(curves))

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"at": iso(self.at)}


def store_result(ledger: Ledger, result: BenchResult) -> None:
    ledger.execute(insert(benchmarks).values(result._asdict()))


def latest_results(deployment: Deployment) -> list[BenchResult]:
    """The last result of each workload at each vendor that is still in the config."""
    last = select(func.max(benchmarks.c.id)).group_by(benchmarks.c.vendor, benchmarks.c.workload)
    query = select(*(benchmarks.c[name] for name in BenchResult._fields))
    rows = deployment.ledger.rows(query.where(benchmarks.c.id.in_(last)).order_by(benchmarks.c.id))
    latest: dict[tuple[str, str], BenchResult] = {}
    for row in rows:
        vendor = deployment.vendor_names.current(row.vendor)
        latest[vendor, row.workload] = BenchResult._make(row)._replace(vendor=vendor)
    results = latest.values()
    return [each for name in deployment.config.vendors for each in results if each.vendor == name]


def due_vendors(deployment: Deployment) -> list[str]:
    """Those whose `bench.every` has gone by since their last result."""
    results, due = latest_results(deployment), []
    for name, vendor in deployment.config.vendors.items():
        if vendor.bench and vendor.bench.every:
            wanted = vendor.bench.workloads
            times = [each.at for each in results if each.vendor == name and each.workload in wanted]
            if deployment.now() - max(times, default=0) >= millis(vendor.bench.every) - _SLACK:
                due.append(name)
    return due

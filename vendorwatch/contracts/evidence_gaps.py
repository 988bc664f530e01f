"""Whether a contract's evidence can prove a breach of it."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import select

from probes.observation import Layer
from probes.probe import Probe
from probes.settings import unknown_name
from vendorwatch.config.contract import Contract
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.deployment import Deployment
from vendorwatch.ledger import schema
from vendorwatch.sla.buckets import ENOUGH_CHECKS, ENOUGH_FAILURES
from vendorwatch.sla.checks import SPARSEST_INTERVAL
from vendorwatch.sla.ratios import fewest_samples
from vendorwatch.sla.terms import Clauses
from vendorwatch.sla.values import ratio
from vendorwatch.util.instants import millis

_SHORTEST_MONTH = timedelta(days=28)
_USABLE_SHAPES = {
    "uptime": {"checks", "outages"},
    "error_rate": {"checks", "outages", "requests"},
    "success_rate": {"checks", "requests"},
    "latency": {"checks"},
    "durability": set(),
    "response_time": {"tickets"},
}
_TABLES = {
    "checks": schema.days,
    "outages": schema.periods,
    "requests": schema.request_counts,
    "tickets": schema.tickets,
}


def covered_layers(deployment: Deployment, vendor: str, contract: Contract) -> set[Layer]:
    """Those that it names; or else those of its probes."""
    probes, names = deployment.config.vendor(vendor).probes, deployment.series_names[vendor]
    own = (probes.get(names.current(name)) for name in contract.evidence)
    return set(contract.layers) or {probe.main_layer for probe in own if probe}


def evidence_gaps(
    deployment: Deployment, vendor: str, contract: Contract, terms: Clauses
) -> Iterator[tuple[str, str]]:
    probes, stored = deployment.config.vendor(vendor).probes, _stored_shapes(deployment, vendor)
    usable = _USABLE_SHAPES[terms.measure] - ({"outages"} if terms.is_mean else set())
    for name in map(deployment.series_names[vendor].current, contract.evidence):
        shapes = {"outages"} if name == STATUS_PAGE else stored.get(name)
        if name in probes:
            yield from (("cannot_prove", f"{name} {gap}") for gap in _of_probe(probes[name], terms))
        elif shapes is None:
            known = [*probes, *stored, STATUS_PAGE]
            yield "unfed", f"nothing feeds it yet: {unknown_name('series', name, known)}"
        elif not shapes & usable:
            has = " and ".join(sorted(shapes))
            yield "cannot_prove", f"{name} has {has}, which this {terms.measure} does not count"
        if terms.measure == "error_rate" and _has_coarse_errors(deployment, vendor, name, terms):
            why = "has errors in rows that are longer than a `bucket`, so they are not counted"
            yield "cannot_prove", f"{name} {why}"
    if terms.down_when == "all" and len(contract.evidence) == 1:
        yield "cannot_prove", "all resources must be down at once, and one series speaks for them"
    if any(tier.by_affected for tier in terms.credits):
        yield "cannot_prove", "no check shows the share of users affected; give it as `affected`"


def _has_coarse_errors(deployment: Deployment, vendor: str, name: str, terms: Clauses) -> bool:
    rows = schema.request_counts.c
    query = select(rows.starts).where(
        rows.vendor == vendor,
        rows.series.in_(deployment.series_names[vendor].all_of(name)),
        rows.errors > 0,
        rows.ends - rows.starts > millis(terms.bucket_length),
    )
    return deployment.ledger.first(query.limit(1)) is not None


def _stored_shapes(deployment: Deployment, vendor: str) -> dict[str, set[str]]:
    shapes: dict[str, set[str]] = {}
    for shape, table in _TABLES.items():
        query = select(table.c.series).filter_by(vendor=vendor).distinct()
        for row in deployment.ledger.rows(query):
            shapes.setdefault(deployment.series_names[vendor].current(row.series), set()).add(shape)
    return shapes


def _of_probe(probe: Probe, terms: Clauses) -> Iterator[str]:
    if terms.layers and probe.main_layer not in terms.layers:
        yield f"probes the {probe.main_layer.replace('_', ' ')} layer, which is not covered"
    if terms.measure == "response_time":
        yield "is a probe, and support is measured by imported tickets"
    elif terms.measure == "durability":
        if probe.kind != "crash_resume":
            yield "counts no acknowledged checkpoints; crash_resume does"
    elif not terms.counts_time:
        needed = max(fewest_samples(terms), 1 // ((1 - ratio(terms.commitment)) or 1))
        if (samples := _SHORTEST_MONTH // probe.every) < needed:
            yield f"gives about {samples:,} samples a month, and this commitment needs {needed:,}"
    elif millis(probe.every) > SPARSEST_INTERVAL:
        yield "runs more than 5 minutes apart, so it is no evidence of uptime"
    elif terms.measure == "error_rate":
        checks = terms.bucket_length // probe.every
        if max(checks, 1) < terms.min_requests:
            yield f"cannot make the {terms.min_requests} requests that a period needs"
        elif checks < ENOUGH_CHECKS:
            yield (
                f"is too sparse for an error rate: it proves only {ENOUGH_FAILURES} or more "
                "failures in a row. Import or record your own request counts"
            )
    if terms.error_statuses and probe.kind != "http":
        yield "records no HTTP status, so none of its failures is an error here"

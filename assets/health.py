"""Each vendor's day, validated by Great Expectations, and the archive that it is sealed into."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

import dagster as dg

from assets.metadata import Metadata, picture, plotted, present, table
from assets.partitions import Partitions
from assets.resources import DeploymentResource
from vendorwatch.archive.sealing import seal
from vendorwatch.compliance.health import SeriesHealth, day_health, days_with_evidence
from vendorwatch.config.model import Config
from vendorwatch.config.names import identifier
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.pruned_days import OutOfReach, follow_archive
from vendorwatch.evidence.rollup_blocks import drop_old_blocks
from vendorwatch.evidence.utc_days import span_of_day
from vendorwatch.evidence.validation import (
    ROW_SUITES,
    quarantined_in,
    validate_new_evidence,
    validator,
)
from vendorwatch.pipeline.retention import prune_observations
from vendorwatch.report.day_strip import day_strip_svg
from vendorwatch.sla.reading import CONCLUSIVE_COVERAGE
from vendorwatch.util import asset_keys
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.instants import DAY, SECOND, date_of, midnight

# Sealing and pruning each get this much of `measure_every`, and a backlog waits for the next pass.
_SHARE_OF_A_PASS = 0.2
_LISTED_HOLDS = 20
_CHECKS = {
    "shape": "Outcomes, layers and measurements are well formed.",
    "ranges": "Durations, intervals and counts are possible.",
    "duplicates": "No request is on record twice.",
    "clock_order": "Nothing was recorded before it happened, or after the clock was set back.",
    "coverage": "Each frequent probe saw 95% of the day so far.",
}


def daily_health_asset(config: Config, vendor: str, partitions: Partitions) -> dg.AssetsDefinition:
    key = dg.AssetKey(asset_keys.daily_health(vendor))

    @dg.asset(
        key=key,
        deps=[asset_keys.canary(vendor)] if config.vendors[vendor].probes else [],
        group_name=identifier(vendor),
        partitions_def=partitions.days,
        description=f"One UTC day of {vendor}. Unsound rows are quarantined and count as unknown.",
        check_specs=[
            dg.AssetCheckSpec(name, asset=key, description=d) for name, d in _CHECKS.items()
        ],
    )
    def daily_health(
        context: dg.AssetExecutionContext, vendorwatch: DeploymentResource
    ) -> Iterator[Any]:
        day = midnight(date.fromisoformat(context.partition_key)) // DAY
        with vendorwatch.opened() as deployment:
            # The archive's asset reports a pruned day that is out of reach. It must get to run.
            with suppress(OutOfReach):
                validated = validate_new_evidence(deployment.ledger, vendor)
                shown = context.instance.get_materialized_partitions(key)
                # Late evidence needs no run of its own: any run brings other days up to date.
                for other in days_with_evidence(deployment.ledger, vendor):
                    label = str(date_of(other * DAY))
                    is_stale = other != day and (other in validated or label not in shown)
                    if is_stale and partitions.days.has_partition_key(label):
                        summary = _summary(other, day_health(deployment, vendor, other))
                        yield dg.AssetMaterialization(key, partition=label, metadata=summary)
            health = day_health(deployment, vendor, day)
            checks = list(_checks(deployment, vendor, day, health))
            yield dg.MaterializeResult(metadata=_summary(day, health), check_results=checks)

    return daily_health


def archive_asset(config: Config) -> dg.AssetsDefinition:
    @dg.asset(
        key=asset_keys.ARCHIVE,
        deps=[asset_keys.daily_health(vendor) for vendor in config.vendors],
        group_name=asset_keys.PREFIX,
        description="Finished days and filed claims, sealed under a chain of SHA-256 manifests.",
    )
    def archive(vendorwatch: DeploymentResource) -> dg.MaterializeResult[None]:
        with vendorwatch.opened() as deployment:
            ledger, budget = deployment.ledger, config.dagster.measure_every * _SHARE_OF_A_PASS
            follow_archive(deployment)
            drop_old_blocks(ledger, deployment.now())
            parts = seal(ledger, store_of(deployment), deployment.now(), budget)
            pruning = prune_observations(deployment, budget)
            if pruning.problems:
                raise Unavailable(pruning.problems[0])
        kept_for = ", ".join(sorted(pruning.kept_for)[:_LISTED_HOLDS]) or None
        shown = {"new_parts": parts, "pruned_rows": pruning.rows, "old_rows_kept_for": kept_for}
        return dg.MaterializeResult(metadata=present(shown))

    return archive


def _summary(day: int, health: list[SeriesHealth]) -> Metadata:
    rows = [
        {
            "series": each.series,
            **{name: each.counts[name] for name in ("ok", "failed", "unknown", "quarantined")},
            "down_seconds": each.timeline.down.length / SECOND,
            "coverage_percent": plotted(each.coverage),
            "p50_ms": each.p50_ms,
            "p95_ms": each.p95_ms,
        }
        for each in health
    ]
    timelines = {each.series: each.timeline for each in health if each.timeline.seen}
    return present(
        {
            "day": picture(day_strip_svg(span_of_day(day), timelines)),
            "series": table(rows),
            "observations": sum(each.counts.total() for each in health),
            "failed": sum(each.counts["failed"] for each in health),
        }
        | {f"{each.series}_p95_ms": each.p95_ms for each in health}
    )


def _checks(
    deployment: Deployment, vendor: str, day: int, health: list[SeriesHealth]
) -> Iterator[dg.AssetCheckResult]:
    reasons = quarantined_in(deployment.ledger, vendor, span_of_day(day))
    for suite in ROW_SUITES:
        own = {reason: rows for reason, rows in reasons.items() if reason.startswith(f"{suite}:")}
        metadata = {"quarantined": sum(own.values()), **own}
        yield dg.AssetCheckResult(check_name=suite, passed=not own, metadata=metadata)
    coverage = {each.series: float(each.coverage) for each in health if each.coverage is not None}
    thin = validator().thinly_covered(coverage, float(CONCLUSIVE_COVERAGE)) if coverage else []
    yield dg.AssetCheckResult(
        check_name="coverage",
        passed=not thin,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"thinly_covered": ", ".join(thin) or "none"},
    )

"""The benchmarks: one asset for each vendor whose config has a `bench` section."""

import dagster as dg

from assets.metadata import Metadata, picture, table, warning
from assets.resources import DeploymentResource
from probes.bench.settings import BenchSettings
from vendorwatch.config.names import identifier
from vendorwatch.diligence.bench.results import BenchResult, latest_results
from vendorwatch.diligence.bench.table import comparison
from vendorwatch.util import asset_keys


def bench_asset(vendor: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=asset_keys.bench(vendor),
        group_name=identifier(vendor),
        description=f"Benchmarks of {vendor}, beside the latest of every other vendor.",
        check_specs=[dg.AssetCheckSpec("workloads_ran", asset=asset_keys.bench(vendor))],
    )
    def bench(vendorwatch: DeploymentResource) -> dg.MaterializeResult:  # type: ignore[type-arg]
        from vendorwatch.diligence.bench.running import run_bench

        with vendorwatch.opened() as deployment:
            settings = deployment.config.vendor(vendor).bench or BenchSettings()
            fresh = list(run_bench(deployment, vendor, settings))
            latest = latest_results(deployment)
        trouble = [{"workload": each.workload, "cause": each.cause} for each in fresh if each.cause]
        check = warning(trouble=table(trouble) if trouble else None)
        return dg.MaterializeResult(metadata=_summary(fresh, latest), check_results=[check])

    return bench


def _summary(fresh: list[BenchResult], latest: list[BenchResult]) -> Metadata:
    from vendorwatch.diligence.bench.plots import plot

    headings, rows = comparison(latest)
    metadata: Metadata = {"comparison": table([dict(zip(headings, r, strict=True)) for r in rows])}
    if svg := plot(latest, "svg"):
        metadata["plots"] = picture(svg.decode())
    return metadata | {
        f"{each.workload}_{name}": float(value)
        for each in fresh
        for name, value in each.measurements.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }

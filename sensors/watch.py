"""Starts the watch at once, and again whenever it has died between scheduled runs."""

import dagster as dg

from assets import names
from assets.resources import DeploymentResource
from sensors.runs import is_under_way, watch_request
from vendorwatch.instants import MINUTE
from vendorwatch.watch.shifts import unwatched

_START_UP_SECONDS = 90


@dg.sensor(
    job_name=names.WATCH,
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Starts a watch run when no watcher is on duty.",
)
def vendorwatch_keep_watch(
    context: dg.SensorEvaluationContext, vendorwatch: DeploymentResource
) -> dg.RunRequest | dg.SkipReason:
    with vendorwatch.opened() as deployment:
        config, now = deployment.config, deployment.now()
        probed = [name for name, vendor in config.vendors.items() if vendor.probes]
        # A vendor that is new to the config is not in this job until the definitions reload.
        if unwatched(deployment.ledger, config.vantage, probed, now) != set(probed):
            return dg.SkipReason("A watcher is on duty.")
    if is_under_way(context.instance, names.WATCH, _START_UP_SECONDS):
        return dg.SkipReason("A watch run is starting.")
    return watch_request(config, run_key=str(now // MINUTE))

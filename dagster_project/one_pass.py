"""What `vendorwatch run` starts: each job once, in order, in this process."""

import sys

import dagster as dg

from assets import names
from assets.partitions import day_key, month_key
from dagster_project.build import build_definitions
from sensors.alerts import failure_cause
from vendorwatch.alerts.delivery import PATIENCE, deliver_alerts
from vendorwatch.alerts.monitoring import alert_on_failed_run
from vendorwatch.deployment import Deployment
from vendorwatch.pipeline.vanished_vendors import alert_on_vanished_vendors

_IN_ORDER = (names.WATCH, names.STATUS, names.HEALTH, names.STATEMENTS, names.FILING)
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def one_pass(deployment: Deployment, instance: dg.DagsterInstance) -> bool:
    """A job that fails is reported and stops no other: a full archive must not cost a deadline."""
    partition_keys = {names.HEALTH: day_key(deployment), names.STATEMENTS: month_key(deployment)}
    definitions = build_definitions(deployment)
    present = {job.name for job in definitions.jobs or ()}
    alert_on_vanished_vendors(deployment)
    deliver_alerts(deployment)
    succeeded = True
    for name in (name for name in _IN_ORDER if name in present):
        result = definitions.resolve_job_def(name).execute_in_process(
            _QUIET, instance, partition_key=partition_keys.get(name), raise_on_error=False
        )
        if not result.success:
            succeeded = False
            cause = failure_cause([event for event in result.all_events if event.is_failure])
            print(
                f"vendorwatch: {name} failed: {deployment.scrubber.clean(cause)}", file=sys.stderr
            )
            alert_on_failed_run(deployment, name, result.run_id, cause)
            deliver_alerts(deployment, PATIENCE)
    return succeeded


if __name__ == "__main__":
    with Deployment.open() as opened, dg.DagsterInstance.get() as dagster_instance:
        sys.exit(not one_pass(opened, dagster_instance))

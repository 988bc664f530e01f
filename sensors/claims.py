"""Drives deadlines from the ledger's state, so that a missed tick costs nothing."""

import dagster as dg

from assets import names
from assets.resources import DeploymentResource
from sensors.runs import is_under_way, sensor
from vendorwatch.claims.filing import remind, work_due
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import MINUTE

_RETRY_EVERY = 10 * MINUTE
_LONGEST_RUN_SECONDS = 900


@sensor(
    job_name=names.FILING,
    minimum_interval_seconds=30,
    description="Sends deadline reminders, and starts a run when a claim is due to be filed.",
)
def vendorwatch_due_claims(
    context: dg.SensorEvaluationContext, vendorwatch: DeploymentResource
) -> dg.RunRequest | dg.SkipReason:
    with vendorwatch.opened() as deployment:
        due = work_due(deployment)
        if not due:
            remind(deployment)
            return dg.SkipReason("No claim is due.")
        if is_under_way(context.instance, names.FILING, _LONGEST_RUN_SECONDS):
            return dg.SkipReason("Claims are being filed.")
        return dg.RunRequest(run_key=digest([due, deployment.now() // _RETRY_EVERY])[:16])

"""Draws statements up as soon as there is news, so that a breach does not wait for a schedule."""

import dagster as dg

from assets import names
from assets.partitions import day_key, month_key
from assets.resources import DeploymentResource
from sensors.runs import is_under_way, sensor
from vendorwatch.compliance.health import days_with_evidence
from vendorwatch.pipeline.change_cursor import change_cursor
from vendorwatch.util.instants import DAY

_LONGEST_RUN_SECONDS = 600


@sensor(
    job_name=names.STATEMENTS,
    minimum_interval_seconds=15,
    description="Measures after an import, a correction or a failure.",
)
def vendorwatch_new_evidence(
    context: dg.SensorEvaluationContext, vendorwatch: DeploymentResource
) -> dg.SensorResult | dg.SkipReason:
    with vendorwatch.opened() as deployment:
        mark = change_cursor(deployment)
        if mark == context.cursor:
            return dg.SkipReason("No news.")
        if is_under_way(context.instance, names.STATEMENTS, _LONGEST_RUN_SECONDS):
            return dg.SkipReason("Statements are being drawn up.")
        return dg.SensorResult([dg.RunRequest(partition_key=month_key(deployment))], cursor=mark)


@sensor(
    job_name=names.HEALTH,
    minimum_interval_seconds=30,
    description="Shows a day's health as soon as it has evidence.",
)
def vendorwatch_new_day(vendorwatch: DeploymentResource) -> dg.RunRequest | dg.SkipReason:
    with vendorwatch.opened() as deployment:
        if deployment.now() // DAY not in days_with_evidence(deployment.ledger):
            return dg.SkipReason("Today has no evidence yet.")
        return dg.RunRequest(run_key=day_key(deployment), partition_key=day_key(deployment))

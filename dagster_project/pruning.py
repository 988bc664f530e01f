"""Keeps Dagster's run history from growing without end. The evidence is not kept there."""

import dagster as dg

from assets import names
from assets.resources import DeploymentResource
from vendorwatch.clock import needs_a_trusted_clock
from vendorwatch.deployment import Deployment
from vendorwatch.util.instants import datetime_of

_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_BATCH = 200


@dg.op
def prune_runs(context: dg.OpExecutionContext, vendorwatch: DeploymentResource) -> None:
    with vendorwatch.opened() as deployment:
        context.add_output_metadata({"deleted": _delete_our_runs(deployment, context.instance)})


@dg.job(name="vendorwatch_prune", tags=names.RUN_TAGS)
def prune_job() -> None:
    """Deletes vendorwatch's own finished runs once they are older than `dagster.keep_runs`."""
    prune_runs()


@needs_a_trusted_clock(lambda instance: 0)
def _delete_our_runs(deployment: Deployment, instance: dg.DagsterInstance) -> int:
    before = datetime_of(deployment.now()) - deployment.config.dagster.keep_runs
    old = dg.RunsFilter(statuses=_FINISHED, tags=names.RUN_TAGS, created_before=before)
    deleted = 0
    while records := instance.get_run_records(old, limit=_BATCH):
        for record in records:
            instance.delete_run(record.dagster_run.run_id)
        deleted += len(records)
    return deleted

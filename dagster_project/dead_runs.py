"""What `vendorwatch up` runs before it starts a code server."""

import dagster as dg

from assets import names
from sensors.runs import is_alive

_TAKING_A_SLOT = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def close_dead_runs(instance: dg.DagsterInstance) -> None:
    """Dagster takes a run that died with its code server to be still under way."""
    ours = dg.RunsFilter(statuses=_TAKING_A_SLOT, tags=names.RUN_TAGS)
    for run in (record.dagster_run for record in instance.get_run_records(ours)):
        if not is_alive(instance, run):
            instance.report_run_canceled(run, "Its process was gone when Dagster started.")


def main() -> None:
    with dg.DagsterInstance.get() as instance:
        close_dead_runs(instance)

"""What `vendorwatch up` starts: `dagster dev`, once what would stall it is cleared away."""

import os
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import dagster as dg
import psutil
from dagster._cli import main as dagster_command
from dagster._core.storage.schedules import SqlScheduleStorage
from dagster._core.storage.schedules.schema import JobTickTable

from assets import names
from sensors.runs import CLOSES_DEAD_RUNS

_TAKING_A_SLOT = [
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def close_dead_runs(instance: dg.DagsterInstance) -> None:
    """Dagster takes a run that died with its code server to be still under way."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_TAKING_A_SLOT, tags=names.RUN_TAGS)):
        if not _is_alive(instance, run):
            instance.report_run_canceled(run, "Its process was gone when Dagster started.")


def _is_alive(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    for entry in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_START):
        if pid := entry.get_dagster_event().pid:
            with suppress(psutil.Error):  # a process that got the same id has another home
                home = psutil.Process(pid).environ().get("DAGSTER_HOME")
                return home == instance.root_directory
    return False


def forget_the_future(instance: dg.DagsterInstance, now: float) -> None:
    """A schedule or sensor waits for the time of its last tick, however far the clock went back."""
    storage = instance.schedule_storage
    if not isinstance(storage, SqlScheduleStorage):
        return
    for state in instance.all_instigator_state():
        if data := state.instigator_data:
            times = {name: v for name, v in data._asdict().items() if name.endswith("timestamp")}
            future: dict[str, Any] = {name: now for name, at in times.items() if (at or 0) > now}
            if future:
                instance.update_instigator_state(state.with_data(data._replace(**future)))
    # Dagster's own `purge_ticks` removes only the past.
    with storage.connect() as connection:
        later = JobTickTable.c.timestamp > datetime.fromtimestamp(now, UTC)
        connection.execute(JobTickTable.delete().where(later))


if __name__ == "__main__":
    with dg.DagsterInstance.get() as dagster_instance:
        close_dead_runs(dagster_instance)
        forget_the_future(dagster_instance, time.time())
    os.environ[CLOSES_DEAD_RUNS] = "1"
    sys.argv.insert(1, "dev")
    dagster_command()  # type: ignore[no-untyped-call]

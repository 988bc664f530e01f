"""Asking for runs without piling them up."""

import time

import dagster as dg

from assets.canaries import OP_NAME
from vendorwatch.config.model import Config

_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def is_under_way(instance: dg.DagsterInstance, job: str, for_at_most: float) -> bool:
    """A run that has been at it for longer may have died unnoticed, and holds nothing up."""
    records = instance.get_run_records(dg.RunsFilter(job_name=job, statuses=_UNFINISHED), limit=1)
    return any(time.time() - each.create_timestamp.timestamp() < for_at_most for each in records)


def watch_request(config: Config, run_key: str | None = None) -> dg.RunRequest:
    # It normally ends when its successor ticks; this bound only matters if none comes.
    minutes = 3 * config.dagster.watch_every.total_seconds() / 60
    return dg.RunRequest(
        run_key, run_config={"ops": {OP_NAME: {"config": {"watch_minutes": minutes}}}}
    )

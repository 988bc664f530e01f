"""Runs that can wait give way to the watch when the CPU is short."""

import os

import dagster as dg

# Such a run still gets a tenth as much CPU as each normal thread that it competes with.
_NICENESS = 10


# Only a launched run, which has a process of its own, uses a job's executor.
@dg.executor(name="in_process", config_schema=dg.in_process_executor.config_schema.as_field())
def low_priority_executor(context: dg.InitExecutorContext) -> dg.Executor:
    """Runs every step in one process, at a low CPU priority."""
    os.nice(_NICENESS)
    create = dg.in_process_executor.executor_creation_fn
    assert create
    return create(context)

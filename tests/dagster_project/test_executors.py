import json
import os
import subprocess
import sys

import pytest

from assets import names
from assets.partitions import day_key, month_key

pytestmark = pytest.mark.slow


def niceness(pid=0):
    return os.getpriority(os.PRIO_PROCESS, pid)


@pytest.mark.parametrize(
    ("job", "partition", "gives_way"),
    [
        (names.HEALTH, day_key, True),
        (names.STATEMENTS, month_key, True),
        (names.REPORT, None, True),
        (names.WATCH, None, False),
        (names.FILING, None, False),
    ],
)
def test_a_launched_run_gives_way_only_if_it_can_wait(project, api, job, partition, gives_way):
    deployment = project.open()
    tags = json.dumps({"dagster/partition": partition(deployment)} if partition else {})
    options = ["-m", "dagster_project.definitions", "-j", job, "--tags", tags]
    with subprocess.Popen([sys.executable, "-m", "dagster", "job", "execute", *options]) as run:
        os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)  # so that it can still be looked at
        assert (niceness(run.pid) > niceness()) == gives_way
    assert run.returncode == 0


def test_a_program_that_runs_a_job_itself_keeps_its_priority(project, api, execute):
    before = niceness()
    assert execute(names.REPORT).success
    assert niceness() == before

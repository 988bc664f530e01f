import sys
from pathlib import Path

import pytest

from probes.attempt import Attempt
from probes.bench.catalogue import WORKLOADS
from probes.bench.disk import quarters
from probes.bench.lifecycle import pausing_pays_after
from probes.bench.settings import BenchSettings
from probes.bench.workload import Progress
from probes.deadline import Deadline
from probes.faults import OurFault
from probes.guest.direct_io import Work
from testbed.attempts import MemoryJournal
from testbed.disks import disk_driver
from testbed.programs import require

pytestmark = pytest.mark.slow


def run(name, driver, **settings):
    attempt = Attempt(Deadline(60), driver, MemoryJournal())
    try:
        WORKLOADS[name].run(attempt, BenchSettings(**settings), Progress())
    finally:
        attempt.clean_up()
    return attempt.measurements


@pytest.mark.parametrize(("disk", "wasted"), [("honest", 0), ("ephemeral", 2 + 4)])
def test_a_build_repeats_exactly_the_compiles_that_crashes_took(tmp_path, disk, wasted):
    require("cc")
    measured = run("build", disk_driver(tmp_path, disk), modules=6, crashes=2)
    assert (measured["compiles_wasted"], measured["checksum_ok"]) == (wasted, True)
    assert measured["seconds_per_interruption"] > 0


def test_quick_commits_come_with_the_verdict_on_fsync(tmp_path):
    measured = run("checkpoints", disk_driver(tmp_path, "eatmydata"), checkpoints=[10, 30])
    assert (measured["fsync_verdict"], measured["acknowledged"]) == ("no_op", 30)
    assert measured["commits_per_second_10"] > 0 and measured["commit_30_p99_ms"] > 0


@pytest.mark.parametrize(("name", "program"), [("build", "C compiler"), ("git_status", "git")])
def test_a_program_that_the_image_lacks_is_named(local, tmp_path, name, program):
    (tmp_path / "python3").symlink_to(Path(sys.executable).resolve())
    with pytest.raises(OurFault, match=f"the image has no {program}"):
        run(name, local(isolation="none", environment={"PATH": str(tmp_path)}))


def test_a_spent_burst_credit_shows_in_the_last_quarter():
    slices = [Work(400, 2.0)] * 3 + [Work(50, 1.0)] * 5
    assert quarters(slices)["last_over_first"] == 0.25


@pytest.mark.parametrize(("paused_cost", "seconds"), [(0, 5), (0.5, 6)])
def test_when_pausing_pays(paused_cost, seconds):
    assert pausing_pays_after(pause=4, resume=1, paused_cost=paused_cost) == seconds

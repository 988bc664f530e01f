import os
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from probes.deadline import Deadline
from probes.drivers.base import SandboxSpec
from probes.drivers.local import LocalDriver
from probes.drivers.local.launch import bubblewrap_works
from probes.drivers.local.processes import members
from probes.faults import OurFault, SandboxGone, TimedOut, VendorFault
from probes.settings import Folders
from testbed.programs import missing, wait_for

pytestmark = pytest.mark.slow

TICKER = "setsid env -i sh -c 'while :; do echo >>ticks; sleep 0.02; done' >/dev/null 2>&1 &"


def soon():
    return Deadline(20)


@pytest.fixture(params=["bubblewrap", "none"])
def driver(request, tmp_path):
    if request.param == "bubblewrap" and not bubblewrap_works():
        missing("bubblewrap")
    folders = Folders(tmp_path, tmp_path / ("long" * 30))
    settings = {"workspace": "disks", "isolation": request.param}
    driver = LocalDriver.model_validate(settings, context=folders)
    yield driver
    for sandbox_id in driver.list_sandboxes(soon()):
        driver.destroy(sandbox_id, soon())


def create(driver, name="vw-a", seconds=60, workspace="vw-disk"):
    return driver.create(SandboxSpec(name, timedelta(seconds=seconds), workspace), soon()).id


def start_ticker(driver, sandbox, tmp_path):
    driver.exec(sandbox, TICKER, soon())
    ticks = tmp_path / "disks/vw-disk/ticks"
    wait_for(ticks.exists, "the first tick")
    return lambda: ticks.stat().st_size


def stands_still(count):
    before = count()
    time.sleep(0.15)
    return count() == before


def test_streams_and_exit_code_pass_through(driver):
    result = driver.exec(create(driver), "cat; echo oh >&2; exit 3", soon(), b"x" * 300_000)
    assert (result.exit_code, result.stdout, result.stderr) == (3, b"x" * 300_000, b"oh\n")


def test_our_environment_stays_outside(driver, monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", "hunter2")
    assert b"hunter2" not in driver.exec(create(driver), "env", soon()).stdout


def test_a_background_process_pauses_resumes_and_dies_in_a_crash(driver, tmp_path):
    sandbox = create(driver)
    count = start_ticker(driver, sandbox, tmp_path)
    driver.pause(sandbox, soon())
    wait_for(lambda: stands_still(count), "the pause", 2)
    paused_at = count()
    driver.resume(sandbox, soon())
    wait_for(lambda: count() > paused_at, "another tick")
    driver.crash(sandbox, soon())
    assert stands_still(count)
    with pytest.raises(SandboxGone):
        driver.exec(sandbox, "true", soon())


def test_a_workspace_outlives_its_sandbox_until_released(driver, tmp_path):
    driver.exec(create(driver), "echo kept >file", soon())
    driver.destroy("vw-a", soon())
    assert driver.exec(create(driver, "vw-b"), "cat file", soon()).stdout == b"kept\n"
    create(driver, "vw-scratch", workspace=None)
    assert sorted(driver.list_sandboxes(soon())) == ["vw-b", "vw-scratch"]
    for _ in range(2):
        driver.destroy("vw-b", soon())
        driver.destroy("vw-scratch", soon())
        driver.release("vw-disk", soon())
    assert list((tmp_path / "disks").iterdir()) == []
    assert driver.find("vw-b", soon()) == []


def test_a_sandbox_ends_itself_even_while_paused(driver, tmp_path):
    sandbox = create(driver, seconds=2.5)
    start_ticker(driver, sandbox, tmp_path)
    driver.pause(sandbox, soon())
    processes = members(str(driver._home(sandbox)))
    assert len(processes) >= 2
    wait_for(lambda: not members(str(driver._home(sandbox))), "its end")
    wait_for(lambda: not any(process.is_running() for process in processes), "the orphans' end")


def test_another_process_reaches_it_by_id(driver):
    script = (
        "import sys; from pathlib import Path; from probes.deadline import Deadline;"
        "from probes.drivers.local import LocalDriver; from probes.settings import Folders;"
        "driver = LocalDriver.model_validate({}, context=Folders(state=Path(sys.argv[1])));"
        "sys.exit(driver.exec(sys.argv[2], 'exit 7', Deadline(20)).exit_code)"
    )
    arguments = [sys.executable, "-c", script, driver._folders.state, create(driver)]
    assert subprocess.run(arguments).returncode == 7


def test_a_hang_and_a_flood_are_cut_off(driver):
    sandbox = create(driver)
    with pytest.raises(TimedOut):
        driver.exec(sandbox, "sleep 60", Deadline(0.2))
    with pytest.raises(VendorFault, match="more than 4 MiB"):
        driver.exec(sandbox, "yes", soon())
    wait_for(lambda: not members(str(driver._home(sandbox)), guests_only=True), "their end")


def test_a_name_cannot_leave_the_workspace_folder(driver):
    with pytest.raises(OurFault, match="not the name"):
        driver.release("..", soon())


def test_a_disk_that_outlived_its_sandboxs_record_is_found_and_removed(driver, tmp_path):
    (tmp_path / "disks" / "vw-a").mkdir(parents=True)
    assert driver.find("vw-a", soon()) == ["vw-a"]
    driver.destroy("vw-a", soon())
    assert list((tmp_path / "disks").iterdir()) == []


def test_a_deletion_is_on_disk_before_destroy_returns(driver, tmp_path, monkeypatch):
    sandbox, synced = create(driver, workspace=None), []
    monkeypatch.setattr(os, "fsync", lambda folder: synced.append(list(os.scandir(folder))))
    driver.destroy(sandbox, soon())
    assert synced == [[], []]  # the disks, and the sandboxes' records

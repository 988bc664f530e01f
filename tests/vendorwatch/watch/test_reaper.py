import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, update

from probes.deadline import Deadline
from probes.drivers.base import SandboxSpec
from probes.leases import Leases
from vendorwatch.evidence.observations import Stream
from vendorwatch.ledger.schema import leases
from vendorwatch.watch.leases import LedgerJournal
from vendorwatch.watch.reaper import reap

pytestmark = pytest.mark.slow

STREAM = Stream("acme", "lifecycle", "main")
DIES_HOLDING_A_SANDBOX = f"""
import os
from probes.deadline import Deadline
from probes.leases import Leases
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Stream
from vendorwatch.watch.journal import LedgerJournal

deployment = Deployment.open()
driver = deployment.config.vendors["acme"].driver
leases = Leases(driver, LedgerJournal(deployment, {STREAM!r}), Deadline(60))
leases.create(leases.workspace())
os.kill(os.getpid(), 9)
"""


@pytest.fixture
def driver(project, either_database):
    project.vendor |= {"driver": {"kind": "local"}, "probes": {"lifecycle": {}}}
    driver = project.open().config.vendors["acme"].driver
    yield driver
    for sandbox_id in driver.list_sandboxes(Deadline(30)):
        driver.destroy(sandbox_id, Deadline(30))


def test_the_reaper_removes_what_a_dead_run_left_and_nothing_else(project, driver):
    deployment = project.open()
    in_use = Leases(driver, LedgerJournal(deployment, STREAM), Deadline(60)).create()
    not_ours = driver.create(SandboxSpec("vw-0000000000000000", timedelta(minutes=1)), Deadline(30))
    subprocess.run([sys.executable, "-c", DIES_HOLDING_A_SANDBOX], check=False)
    assert len(driver.list_sandboxes(Deadline(30))) == 3
    assert [reap(deployment), reap(deployment)] == [2, 0]
    assert set(driver.list_sandboxes(Deadline(30))) == {in_use.id, not_ours.id}


def test_a_sandbox_that_cannot_be_reached_any_more_raises_an_alert(project, driver):
    journal = LedgerJournal(project.open(), STREAM)
    Leases(driver, journal, Deadline(60)).create()
    journal.let_go()
    del project.vendor["driver"], project.vendor["probes"]
    assert reap(project.open()) == 0
    assert [alert["kind"] for alert in project.alerts()] == ["leak"]


def test_a_shard_reaps_for_a_vendor_that_is_in_no_shard_but_not_for_another_shard(project, driver):
    project.config["vendors"]["other"] = {"driver": {"kind": "local"}, "probes": {"lifecycle": {}}}
    journal = LedgerJournal(project.open(), STREAM)
    Leases(driver, journal, Deadline(60)).create()
    journal.let_go()
    assert reap(project.open(), ["other"]) == 0
    del project.vendor["probes"]
    assert reap(project.open(), ["other"]) == 1


def test_a_holder_on_a_machine_of_the_same_name_is_left_until_its_lease_ends(project, driver):
    subprocess.run([sys.executable, "-c", DIES_HOLDING_A_SANDBOX], check=False)
    deployment = project.open()
    kernel = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    deployment.ledger.execute(
        update(leases).values(holder=func.replace(leases.c.holder, kernel, "another-kernel"))
    )
    assert reap(deployment) == 0
    project.set_clock("2999-01-01T00:00:00Z")
    assert reap(deployment) == 2

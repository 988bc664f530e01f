from dataclasses import replace
from datetime import UTC, datetime

import pytest

from probes.deadline import Deadline
from probes.drivers.local import LocalDriver
from probes.drivers.local.processes import members
from probes.faults import OurFault, Unreachable
from probes.kinds.survival import SurvivalProbe
from testbed.attempts import MemoryJournal, try_once

pytestmark = pytest.mark.slow


class Rig:
    def __init__(self, local):
        self.silent = silent = set()  # sandbox ids, or "all"

        class Flaky(LocalDriver):
            @property
            def requires_workspace(self):
                return True

            def exec(self, sandbox_id, *arguments):
                if silent & {sandbox_id, "all"}:
                    raise Unreachable("no answer")
                return super().exec(sandbox_id, *arguments)

        self.driver, self.journal = local(Flaky), MemoryJournal()
        self.first = self.tick().sandbox_id

    def tick(self):
        return try_once(SurvivalProbe(), self.driver, self.journal)

    def running(self):
        return list(self.driver.list_sandboxes(Deadline(20)))

    def edit_lease(self, **changes):
        lease = self.journal.open[self.first]
        notes = lease.notes | changes.pop("notes", {})
        self.journal.write(replace(lease, notes=notes, **changes))


@pytest.fixture
def rig(local):
    return Rig(local)


def test_one_sandbox_and_its_workspace_are_kept_across_ticks(rig):
    ending = rig.tick()
    assert (ending.outcome, ending.sandbox_id, ending["died"]) == ("ok", rig.first, False)
    assert ending["image"].startswith("host")
    assert sorted(lease.kind for lease in rig.journal.kept()) == ["sandbox", "workspace"]


@pytest.mark.parametrize("guests_only", [False, True])
def test_a_death_is_counted_once_and_the_sandbox_replaced(rig, guests_only):
    for process in members(str(rig.driver._home(rig.first)), guests_only=guests_only):
        if process.is_running():
            process.kill()
    ending = rig.tick()
    assert (ending.outcome, ending.layer, ending["died"]) == ("failed", "compute", True)
    assert rig.journal.open == {}
    after = rig.tick()
    assert (after.outcome, rig.running()) == ("ok", [after.sandbox_id])


def test_an_outage_of_the_whole_api_is_no_death(rig):
    rig.silent.add("all")
    endings = [rig.tick() for _ in range(4)]
    assert [(each.outcome, "died" in each.measurements) for each in endings] == [
        ("failed", False)
    ] * 4
    rig.silent.clear()
    after = rig.tick()
    assert (after.outcome, after.sandbox_id, after["lived_through"]) == ("ok", rig.first, 4)


def test_silence_while_a_new_sandbox_works_is_a_death(rig):
    rig.silent.add(rig.first)
    assert [rig.tick().measurements.get("died") for _ in range(3)] == [None, None, True]
    assert rig.running() == []


@pytest.mark.parametrize("change", [{"expires": datetime.now(UTC)}, {"notes": {"driver": "old"}}])
def test_the_end_of_its_lifetime_or_settings_is_no_death(rig, change):
    rig.edit_lease(**change)
    ending = rig.tick()
    assert (ending.outcome, rig.running()) == ("ok", [ending.sandbox_id])
    assert ending.sandbox_id != rig.first
    assert len(rig.journal.open) == 2


@pytest.mark.parametrize("long_ago", ["asked", "seen"])
def test_an_end_while_nobody_watched_or_got_through_is_unknown(rig, long_ago):
    rig.edit_lease(notes={long_ago: 0})
    rig.driver.crash(rig.first, Deadline(20))
    ending = rig.tick()
    assert (ending.outcome, "died" in ending.measurements) == ("unknown", False)


def test_a_create_that_fails_says_nothing_of_running_compute(rig):
    rig.journal.open.clear()
    rig.silent.add("all")
    assert rig.tick().outcome == "unknown"


def test_a_sandbox_that_we_cannot_ask_for_long_is_replaced(rig, monkeypatch):
    def broken(*arguments):
        raise OurFault("the client broke")

    monkeypatch.setattr("probes.kinds.survival.ask_keeper", broken)
    assert (rig.tick().outcome, rig.running()) == ("unknown", [rig.first])
    rig.edit_lease(notes={"asked": 0})
    assert (rig.tick().outcome, rig.running()) == ("unknown", [])

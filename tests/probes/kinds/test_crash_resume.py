import pytest

from probes.drivers.base import CrashKind
from probes.drivers.command import CommandDriver
from probes.drivers.local import LocalDriver
from probes.drivers.local.launch import bubblewrap_works
from probes.faults import SandboxGone
from probes.kinds.crash_resume import CrashResumeProbe
from testbed.attempts import MemoryJournal, try_once
from testbed.disks import disk_driver, leftovers
from testbed.programs import missing

pytestmark = pytest.mark.slow

PROBE = CrashResumeProbe(checkpoints=50)


def test_an_honest_disk_loses_nothing_in_a_power_cut(tmp_path):
    journal = MemoryJournal()
    ending = try_once(PROBE, disk_driver(tmp_path, "honest"), journal)
    assert (ending.outcome, ending["grade"]) == ("ok", "failure_durable")
    assert (ending["acknowledged"], ending["intact"], ending["lost"]) == (50, 50, 0)
    assert (ending["replaced"], ending["unsynced_survived"]) == (True, False)
    assert ending["volume_size"] == "0.11 GiB" and "CPUs" in ending["size"] and ending["image"]
    assert ending["ack_to_crash_ms"] > 0 and ending["recovery_ms"] > 0
    assert (journal.open, leftovers(tmp_path / "vendor")) == ({}, [])


@pytest.mark.parametrize(
    ("disk", "promise", "outcome", "grade"),
    [
        ("volatile", None, "failed", "survives_replacement"),
        ("eatmydata", "survives_replacement", "ok", "survives_replacement"),
        ("ephemeral", "survives_replacement", "failed", "standby_only"),
        ("ephemeral", "standby_only", "ok", "standby_only"),
    ],
)
def test_a_loss_fails_only_against_a_promise(tmp_path, disk, promise, outcome, grade):
    ending = try_once(PROBE, disk_driver(tmp_path, disk, storage_promise=promise))
    assert (ending.outcome, ending["grade"], ending["lost"]) == (outcome, grade, 50)
    assert (ending.stage, leftovers(tmp_path / "vendor")) == ("verify", [])


@pytest.mark.parametrize("disk", ["honest", "eatmydata"])
def test_a_process_kill_that_is_called_a_power_cut_proves_only_reattachment(tmp_path, disk):
    ending = try_once(PROBE, disk_driver(tmp_path, disk, crash="destroy", crash_kind="power_cut"))
    assert (ending["unsynced_survived"], ending["grade"]) == (True, "survives_replacement")


def damaging(command):
    class Damaging(LocalDriver):
        def crash(self, sandbox_id, deadline):
            if sandbox_id in self.list_sandboxes(deadline):
                self.exec(sandbox_id, f"cd vendorwatch-* && {command}", deadline)
            super().crash(sandbox_id, deadline)

    return Damaging


def test_a_process_kill_is_not_failure_durable_even_without_its_control(local):
    ending = try_once(PROBE, local(damaging("rm unsynced")))
    assert (ending.outcome, ending["crash_kind"]) == ("ok", CrashKind.PROCESS_KILL)
    assert (ending["unsynced_survived"], ending["grade"]) == (False, "survives_replacement")


def test_each_kind_of_damage_is_counted(local):
    damage = "cd checkpoints; rm 000003; : >000004; cp 000006 000005; echo >>000007; : >999999"
    ending = try_once(PROBE, local(damaging(damage)))
    counts = [ending[name] for name in ("intact", "missing", "corrupt", "unexpected", "lost")]
    assert counts == [46, 1, 3, 1, 4]
    assert (ending.outcome, ending.layer) == ("failed", "data")
    assert "lost 4 of 50" in ending.cause


def test_a_crash_that_does_nothing_tests_nothing(local, monkeypatch):
    class Deaf(LocalDriver):
        def crash(self, sandbox_id, deadline):
            pass

    monkeypatch.setattr("probes.steps.crashes._DYING_SECONDS", 1)
    ending = try_once(PROBE, local(Deaf))
    assert (ending.outcome, ending["replaced"], ending["grade"]) == ("unknown", False, None)


def test_a_machine_that_is_only_reported_gone_is_given_away_by_its_witness(local, monkeypatch):
    if not bubblewrap_works():
        missing("bubblewrap")
    hidden = set()

    class Forgetful(LocalDriver):
        def crash(self, sandbox_id, deadline):
            hidden.add(sandbox_id)

        def exec(self, sandbox_id, *arguments):
            if sandbox_id in hidden:
                raise SandboxGone("not found")
            return super().exec(sandbox_id, *arguments)

    monkeypatch.setattr("probes.steps.crashes._DYING_SECONDS", 0.5)
    ending = try_once(PROBE, local(Forgetful))
    assert (ending.outcome, ending["replaced"]) == ("unknown", False)


def test_a_slow_disk_acknowledges_fewer_and_does_not_fail(tmp_path):
    probe = CrashResumeProbe(checkpoints=100_000, timeout="6s")
    ending = try_once(probe, disk_driver(tmp_path, "honest"))
    assert (ending.outcome, ending["lost"]) == ("ok", 0)
    assert 0 < ending["acknowledged"] < 100_000


@pytest.mark.parametrize(("create", "outcome"), [("echo box-2", "ok"), ("false", "unknown")])
def test_a_script_may_break_on_a_sandbox_that_has_crashed(local, create, outcome):
    broken = "echo 'vendor: line 9: oops' >&2; exit 1"
    driver = local(
        CommandDriver,
        create=["sh", "-c", f"if [ -e box-1 ]; then {create}; else echo box-1; fi"],
        exec=["sh", "-c", f'if [ -e {{id}} ]; then {broken}; fi; sh -c "$0"'],
        crash=["touch", "{id}"],
        destroy=["sh", "-c", broken],
    )
    ending = try_once(CrashResumeProbe(checkpoints=2), driver)
    assert (ending.outcome, ending.stage) == (outcome, "verify" if outcome == "ok" else "replace")

import pytest

from probes.drivers.base import Capability
from probes.drivers.command import CommandDriver
from probes.drivers.local import LocalDriver
from probes.kinds.lifecycle import LifecycleProbe
from testbed.attempts import MemoryJournal, try_once


def test_each_stage_is_timed_and_nothing_is_left(local, tmp_path):
    journal = MemoryJournal()
    ending = try_once(LifecycleProbe(), local(), journal)
    assert ending.outcome == "ok"
    assert ending["ready_ms"] >= ending["create_ms"] > 0
    assert {"exec_ms", "destroy_ms", "image", "size", "volume_size"} <= set(ending.measurements)
    assert journal.open == {}
    assert list((tmp_path / "state/local").glob("*/*")) == []


@pytest.mark.parametrize(
    ("commands", "stage", "layer"),
    [
        ({"create": ["false"]}, "create", "control_plane"),
        ({"exec": ["false"]}, "exec", "compute"),
        ({"exec": ["echo"]}, "exec", "compute"),
        ({"destroy": ["false"]}, "destroy", "control_plane"),
    ],
)
def test_a_failure_is_placed_at_its_stage_and_layer(local, commands, stage, layer):
    usual = {"create": ["echo", "box"], "exec": ["sh", "-c"], "destroy": ["true"]}
    ending = try_once(LifecycleProbe(), local(CommandDriver, **usual | commands))
    assert (ending.outcome, ending.stage, ending.layer) == ("failed", stage, layer)


def test_a_vendor_with_no_exec_is_still_timed(local):
    class NoExec(LocalDriver):
        @property
        def capabilities(self):
            return frozenset({Capability.CREATE})

    ending = try_once(LifecycleProbe(), local(NoExec))
    assert (ending.outcome, "exec_ms" in ending.measurements) == ("ok", False)

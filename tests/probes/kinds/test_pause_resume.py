import json
import zlib
from base64 import b64decode

import pytest

from probes.drivers.local import LocalDriver
from probes.drivers.local.processes import members
from probes.kinds.pause_resume import PauseResumeProbe
from testbed.attempts import try_once

pytestmark = pytest.mark.slow

PROBE = PauseResumeProbe(hold="50ms", memory_mib=1)


def survivors(ending):
    return [ending[f"{what}_survived"] for what in ("files", "process", "memory")]


def test_everything_comes_back(local):
    ending = try_once(PROBE, local())
    assert (ending.outcome, survivors(ending)) == ("ok", [True, True, True])
    assert ending["pause_ms"] > 0 and ending["resume_ms"] > 0


@pytest.mark.parametrize(("promised", "outcome"), [(True, "failed"), (False, "ok")])
def test_lost_processes_fail_only_against_a_promise(local, promised, outcome):
    class DiskOnly(LocalDriver):
        @property
        def pause_keeps_memory(self):
            return promised

        def pause(self, sandbox_id, deadline):
            for process in members(str(self._home(sandbox_id)), guests_only=True):
                process.kill()

    ending = try_once(PROBE, local(DiskOnly))
    assert (ending.outcome, survivors(ending)) == (outcome, [True, False, False])


def test_lost_files_fail_the_data_layer(local):
    class Forgetful(LocalDriver):
        def pause(self, sandbox_id, deadline):
            self.exec(sandbox_id, "rm -r vendorwatch-*", deadline)

    ending = try_once(PROBE, local(Forgetful))
    assert (ending.outcome, ending.layer) == ("failed", "data")
    assert survivors(ending) == [False, True, True]


def test_asking_for_more_memory_than_the_sandbox_has_is_our_mistake(local):
    class Small(LocalDriver):
        def exec(self, sandbox_id, command, *arguments):
            request = command.startswith("python3") and b64decode(command.split()[-1])
            if request and json.loads(zlib.decompress(request))["function"] == "start":
                command = "sh -c 'kill -9 $$'; exit $?"
            return super().exec(sandbox_id, command, *arguments)

    ending = try_once(PROBE, local(Small))
    assert (ending.outcome, "memory_mib" in ending.cause) == ("unknown", True)

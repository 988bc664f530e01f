"""Trials of what a sandbox stores."""

import secrets

from probes.attempt import Attempt
from probes.conformance.commands import Shell
from probes.conformance.witness import Witness, expect
from probes.kinds.crash_resume import CrashResumeProbe
from probes.kinds.files import FilesProbe
from probes.observation import Layer


def workspace(attempt: Attempt, witness: Witness) -> None:
    name, note = attempt.leases.workspace(), secrets.token_hex(8)
    first = Shell(attempt, name)
    with attempt.stage("write", Layer.DATA):
        first.output(f"printf {note} >vw-note")
        attempt.leases.destroy(first.guest.sandbox)
    second = Shell(attempt, name)
    with attempt.stage("read back", Layer.DATA):
        kept = second.run("cat vw-note; rm vw-note").stdout
        expect(kept == note.encode(), "the next sandbox does not see the file")
        attempt.leases.destroy(second.guest.sandbox)
    with attempt.stage("release twice", Layer.CONTROL_PLANE):
        attempt.driver.release(name, attempt.deadline)
        attempt.driver.release(name, attempt.deadline)


def crash(attempt: Attempt, witness: Witness) -> None:
    CrashResumeProbe(checkpoints=20).run(attempt)


def files(attempt: Attempt, witness: Witness) -> None:
    FilesProbe().run(attempt)

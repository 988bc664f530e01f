"""The first command in a new sandbox, and whose fault a wrong answer is. It needs only `sh`."""

import secrets

from probes.deadline import Deadline
from probes.drivers.base import Driver, ExecResult
from probes.drivers.script_errors import complaint, died_of_a_bug
from probes.faults import Fault, Killed, OurFault, Unreachable, VendorFault, excerpt

_EXIT_ON_SIGKILL = 137


def challenge(driver: Driver, sandbox_id: str, deadline: Deadline) -> None:
    """Asks for a sum, which neither a cached reply nor an echo of the command would hold."""
    left, right = (10**8 + secrets.randbelow(10**8) for _ in range(2))
    output = driver.exec(sandbox_id, f"echo $(({left} + {right}))", deadline)
    if output.exit_code or str(left + right).encode() not in output.stdout:
        raise fault_for_output(output)


def fault_for_output(output: ExecResult) -> Fault:
    """For a command that did not print what it must."""
    stderr = complaint(output.stderr)
    said = excerpt(stderr if output.exit_code and stderr else output.stdout, 120)
    if output.exit_code in (126, 127):
        return OurFault(f"the image cannot run the canary: {said}")
    if output.exit_code < 0:
        return OurFault(f"signal {-output.exit_code} ended the client on this machine")
    if b"No space left on device" in output.stderr:
        return OurFault(f"the disk is full: {said}")
    if died_of_a_bug(output.stderr):
        return OurFault(f"the canary or the client broke: {excerpt(stderr, 120)}")
    if output.exit_code:
        # This may be a client of the vendor's that could not connect.
        blamed = Killed if output.exit_code == _EXIT_ON_SIGKILL else Unreachable
        return blamed(f"the command exited with {output.exit_code}: {said or 'no output'}")
    return VendorFault(f"the sandbox answered garbage: {said!r}")

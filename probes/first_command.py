"""The first things asked of a new sandbox. They need only `sh`."""

import re
import secrets
from contextlib import suppress

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.drivers.base import Driver, ExecResult
from probes.faults import Fault, Killed, OurFault, Unreachable, VendorFault, excerpt
from probes.script_errors import complaint, died_of_a_bug

SHAPE = ("image", "size", "volume_size")

_DESCRIBE = (
    "grep -h -e ^PRETTY_NAME= -e ^MemTotal: /etc/os-release /proc/meminfo;"
    " echo CPUs $(getconf _NPROCESSORS_ONLN); df -Pk ."
)
_DESCRIBE_SECONDS = 5.0
_EXIT_ON_SIGKILL = 137


def challenge(driver: Driver, sandbox_id: str, deadline: Deadline) -> None:
    """Asks for a sum, which neither a cached reply nor an echo of the command would hold."""
    left, right = (10**8 + secrets.randbelow(10**8) for _ in range(2))
    output = driver.exec(sandbox_id, f"echo $(({left} + {right}))", deadline)
    if output.exit_code or str(left + right).encode() not in output.stdout:
        raise fault_for_output(output)


def complete_shape(attempt: Attempt, sandbox_id: str) -> None:
    """Asks the sandbox for what its driver could not say of it. Failing is no fault."""
    unknown = [name for name in SHAPE if attempt.measurements.get(name) is None]
    with suppress(Fault):
        if unknown:
            deadline = Deadline(min(_DESCRIBE_SECONDS, attempt.deadline.remaining() / 10))
            output = attempt.driver.exec(sandbox_id, _DESCRIBE, deadline)
            shape = _shape_in(output.stdout[:4096].decode(errors="replace"))
            attempt.measurements.update({name: shape[name] for name in unknown})


def _shape_in(text: str) -> dict[str, str | None]:
    image = re.search(r'PRETTY_NAME="?([^"\n]+)', text)
    cpus = re.search(r"CPUs (\d{1,5})", text)
    memory = re.search(r"MemTotal: +(\d{1,15})", text)
    volume = re.search(r" (\d{1,15}) +\d+ +\d+ +\d+% ", text)
    size = [cpus and f"{cpus[1]} CPUs", memory and gibibytes(1024 * int(memory[1]))]
    return {
        "image": image and excerpt(image[1], 80),
        "size": ", ".join(filter(None, size)) or None,
        "volume_size": volume and gibibytes(1024 * int(volume[1])),
    }


def gibibytes(size: int) -> str:
    return f"{round(size / 2**30, 2 if size < 2**33 else 0):g} GiB"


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

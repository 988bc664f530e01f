"""Asking a sandbox for its image, size and volume. It needs only `sh`."""

import re
from contextlib import suppress

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.drivers.base import gibibytes
from probes.faults import Fault, excerpt

SHAPE = ("image", "size", "volume_size")
_DESCRIBE = (
    "grep -h -e ^PRETTY_NAME= -e ^MemTotal: /etc/os-release /proc/meminfo;"
    " echo CPUs $(getconf _NPROCESSORS_ONLN); df -Pk ."
)
_DESCRIBE_SECONDS = 5.0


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

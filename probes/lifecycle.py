"""Create a sandbox, run a first command in it, destroy it."""

import secrets
import time
from datetime import timedelta

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.drivers.base import Capability, Driver
from probes.durations import Duration
from probes.guests import fault_for_output
from probes.observation import Layer
from probes.probe import Probe


class LifecycleProbe(Probe):
    """Needs only `sh` in the image. Where the vendor has no exec, that stage is left out."""

    kind: str = "lifecycle"
    every: Duration = timedelta(minutes=5)
    timeout: Duration = timedelta(minutes=2)

    vouches_for = Layer.CONTROL_PLANE

    @property
    def needs(self) -> frozenset[Capability]:
        return frozenset({Capability.CREATE})

    @property
    def subject(self) -> str:
        return "creating a sandbox, running a command in it and destroying it"

    def run(self, attempt: Attempt) -> None:
        started = time.monotonic()
        with attempt.stage("create", Layer.CONTROL_PLANE):
            sandbox = attempt.create_sandbox()
        if Capability.EXEC in attempt.driver.capabilities:
            with attempt.stage("exec", Layer.COMPUTE):
                challenge(attempt.driver, sandbox.id, attempt.deadline)
        attempt.measurements["ready_ms"] = round((time.monotonic() - started) * 1000, 1)
        with attempt.stage("destroy", Layer.CONTROL_PLANE):
            attempt.leases.destroy(sandbox)


def challenge(driver: Driver, sandbox_id: str, deadline: Deadline) -> None:
    """Asks for a sum, which neither a cached reply nor an echo of the command would hold."""
    left, right = (10**8 + secrets.randbelow(10**8) for _ in range(2))
    output = driver.exec(sandbox_id, f"echo $(({left} + {right}))", deadline)
    if output.exit_code or str(left + right).encode() not in output.stdout:
        raise fault_for_output(output)

"""Percentiles of provision, pause, resume and teardown."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from probes.attempt import Attempt
from probes.bench.settings import BenchSettings
from probes.bench.workload import Progress, Workload
from probes.drivers.base import Capability
from probes.observation import Layer
from probes.stats import percentile, percentiles_ms
from probes.steps.first_command import challenge
from probes.steps.machine_shape import complete_shape


def run(attempt: Attempt, settings: BenchSettings, progress: Progress) -> None:
    """Provision and resume last until a first command has run."""
    driver, deadline = attempt.driver, attempt.deadline
    times: defaultdict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        attempt.stage_name, attempt.layer = name, Layer.CONTROL_PLANE
        started = time.monotonic_ns()
        yield
        times[name].append(time.monotonic_ns() - started)
        attempt.measurements.update(percentiles_ms(name, times[name]))

    for number in range(1, settings.rounds + 1):
        with timed("provision"):
            sandbox = attempt.create_sandbox()
            if Capability.EXEC in driver.capabilities:
                challenge(driver, sandbox.id, deadline)
        if number == 1 and Capability.EXEC in driver.capabilities:
            complete_shape(attempt, sandbox.id)
        if {Capability.PAUSE, Capability.EXEC} <= driver.capabilities:
            with timed("pause"):
                driver.pause(sandbox.id, deadline)
            with timed("resume"):
                driver.resume(sandbox.id, deadline)
                challenge(driver, sandbox.id, deadline)
        with timed("teardown"):
            attempt.leases.destroy(sandbox)
        attempt.measurements["rounds"] = number
        progress.done = number / settings.rounds
    if times["resume"]:
        pause, resume = (percentile(times[name], 50) / 1e9 for name in ("pause", "resume"))
        pays_after = pausing_pays_after(pause, resume, settings.paused_cost)
        attempt.measurements["pausing_pays_after_seconds"] = round(pays_after, 3)


def pausing_pays_after(pause: float, resume: float, paused_cost: float) -> float:
    """Pausing and resuming are billed in full, and the idle time left at `paused_cost`.

    With a 4 s pause, a 1 s resume and half price, 6 s idle cost 4 + 2 / 2 + 1 = 6 either way.
    """
    return pause + resume / (1 - paused_cost)


WORKLOAD = Workload(
    run, frozenset({Capability.CREATE}), lambda settings: 300 + 60 * settings.rounds
)

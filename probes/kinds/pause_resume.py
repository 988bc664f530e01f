"""Pause a sandbox, resume it, and see what came back."""

import time
from datetime import timedelta
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from probes.attempt import Attempt
from probes.drivers.base import Capability
from probes.durations import Duration
from probes.faults import OurFault, VendorFault
from probes.guest.checkpoints import make_folder
from probes.observation import Layer
from probes.probe import Probe
from probes.settings import problem_at
from probes.steps.checkpoint_log import CheckpointLog
from probes.steps.first_command import challenge
from probes.steps.guest_calls import Guest
from probes.steps.keeper_calls import ask_keeper, start_keeper

_FILES = 20


class PauseResumeProbe(Probe):
    """Lost files always fail it; lost memory only where the vendor promises to keep it."""

    kind: str = "pause_resume"
    every: Duration = timedelta(hours=1)
    timeout: Duration = timedelta(minutes=5)
    hold: Duration = timedelta(seconds=2)
    memory_mib: Annotated[int, Field(ge=0, le=4096)] = 16

    needs: ClassVar = frozenset({Capability.EXEC, Capability.PAUSE})
    subject: ClassVar = "pausing and resuming a sandbox with files and a running process"
    vouches_for = Layer.COMPUTE
    reports = ("memory_survived",)
    always_hashed = "hold memory_mib"

    @model_validator(mode="after")
    def _leaves_time_to_resume(self) -> Self:
        if self.hold > self.timeout / 2:
            raise problem_at("hold", message="must be at most half of `timeout`")
        return self

    @property
    def waits(self) -> timedelta:
        return self.hold

    def run(self, attempt: Attempt) -> None:
        # No workspace, since some vendors cannot pause a sandbox that has a volume.
        guest, log = Guest.create(attempt, None), CheckpointLog()
        with attempt.stage("prepare", Layer.COMPUTE):
            guest.call(make_folder, log.folder)
            log.write(guest, _FILES, attempt.deadline.remaining() / 4)
            keeper = start_keeper(guest, log.folder, self.memory_mib, attempt.deadline.remaining())
        pause_and_resume(attempt, guest, self.hold.total_seconds())
        with attempt.stage("verify", Layer.COMPUTE):
            tally = log.verify(guest)
            attempt.measurements["files_survived"] = not tally.lost
            answer = ask_keeper(guest, log.folder, keeper.port, dismiss=True)
        memory_survived = answer is not None and answer.digest == keeper.digest
        attempt.measurements.update(
            process_survived=answer is not None, memory_survived=memory_survived
        )
        guest.tidy(log.folder)
        if tally.lost:
            cause = f"lost {tally.lost} of {log.acknowledged} synced files in a pause"
            raise VendorFault(cause, layer=Layer.DATA)
        if attempt.driver.pause_keeps_memory and not memory_survived:
            lost = "a process's memory changed" if answer else "a running process was lost"
            raise VendorFault(f"{lost} in a pause")


def pause_and_resume(attempt: Attempt, guest: Guest, hold_seconds: float) -> None:
    """Measures the stages `pause`, `resume` and `exec`, the first command afterwards."""
    with attempt.stage("pause", Layer.CONTROL_PLANE):
        attempt.driver.pause(guest.sandbox.id, attempt.deadline)
    if hold_seconds > attempt.deadline.remaining() * 0.75:
        raise OurFault("too little time is left to hold the pause and resume; raise `timeout`")
    time.sleep(hold_seconds)
    with attempt.stage("resume", Layer.CONTROL_PLANE):
        attempt.driver.resume(guest.sandbox.id, attempt.deadline)
    with attempt.stage("exec", Layer.COMPUTE):
        challenge(attempt.driver, guest.sandbox.id, attempt.deadline)

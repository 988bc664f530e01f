"""Crashing a sandbox, getting another on the same storage, and proving that it is another."""

import time
from contextlib import suppress
from dataclasses import dataclass

from probes.attempt import Attempt
from probes.faults import Fault, OurFault, VendorFault
from probes.guest.machine import fingerprint, start_witness, witness_stops
from probes.observation import Layer
from probes.steps.first_command import challenge
from probes.steps.guest_calls import Guest

_DYING_SECONDS = 5.0  # how long a crashed machine may go on answering


@dataclass(frozen=True)
class Recovery:
    guest: Guest
    replaced: bool
    crashed_at: float  # on the monotonic clock, at the latest
    seconds: float  # from the end of the crash to a working sandbox, less the time of our proofs


class Victim:
    """A sandbox made ready for its crash, so that nothing need delay the crash itself."""

    def __init__(self, attempt: Attempt, guest: Guest, workspace: str | None, folder: str) -> None:
        self._attempt, self._guest = attempt, guest
        self._workspace, self._folder = workspace, folder
        self._fingerprint = guest.call(fingerprint)
        # A sandbox that is only commands on our own machine has no machine to lose, and a
        # witness there would be a stray process of the user's.
        self._witnessed = self._fingerprint != fingerprint()
        if self._witnessed:
            guest.call(start_witness, folder, attempt.deadline.remaining())

    def crash_and_recover(self) -> Recovery:
        attempt, old = self._attempt, self._guest
        with attempt.stage("crash", Layer.CONTROL_PLANE):
            attempt.driver.crash(old.sandbox.id, attempt.deadline)
        crashed_at = time.monotonic()
        with attempt.stage("confirm", Layer.CONTROL_PLANE):
            replaced = self._stops_answering()
        started = time.monotonic()
        with attempt.stage("replace", Layer.CONTROL_PLANE):
            revived = attempt.driver.revive(old.sandbox.id, attempt.deadline)
            new = old if revived else self._replace()
        with attempt.stage("exec", Layer.COMPUTE):
            challenge(attempt.driver, new.sandbox.id, attempt.deadline)
        seconds = time.monotonic() - started
        if revived:
            replaced &= new.call(fingerprint) != self._fingerprint
        if self._witnessed:
            replaced &= new.call(witness_stops, self._folder, self._patience())
        return Recovery(new, replaced, crashed_at, seconds)

    def _stops_answering(self) -> bool:
        ends = time.monotonic() + self._patience()
        # A script may break in any way on a machine that is gone. Trouble that is really ours
        # stops the replacement too.
        with suppress(Fault):
            # A machine that has restarted by itself answers with another fingerprint.
            while self._guest.within(self._patience()).call(fingerprint) == self._fingerprint:
                if time.monotonic() > ends:
                    return False
                time.sleep(0.2)
        return True

    def _replace(self) -> Guest:
        attempt = self._attempt
        # Some platforms refuse to destroy what has crashed; its lease stays open for the reaper.
        ours = None
        try:
            with suppress(VendorFault):
                attempt.leases.destroy(self._guest.sandbox)
        except OurFault as fault:
            ours = fault
        try:
            sandbox = attempt.create_sandbox(self._workspace)
        except VendorFault as fault:
            # The sandbox that we could not remove may still hold the volume.
            raise ours or fault from None
        return Guest(attempt.driver, sandbox, attempt.deadline)

    def _patience(self) -> float:
        return min(_DYING_SECONDS, self._attempt.deadline.remaining() / 5)

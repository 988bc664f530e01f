"""Sandboxes and workspaces, written down before they exist so that none can leak."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Protocol

from probes.deadline import Deadline
from probes.drivers.base import Driver, Sandbox, SandboxSpec
from probes.faults import Fault
from probes.observation import Measurement

CLEANUP_SECONDS = 30.0
_WORKSPACE = "workspace"  # the note in which a sandbox's lease names its workspace


class LeaseKind(StrEnum):
    SANDBOX = "sandbox"
    WORKSPACE = "workspace"


@dataclass(frozen=True)
class Lease:
    name: str
    kind: LeaseKind
    expires: datetime
    sandbox_id: str | None = None  # None until the vendor has confirmed the create
    kept: bool = False  # outlives its attempt, until it expires
    notes: Mapping[str, Measurement] = field(default_factory=dict)


class Journal(Protocol):
    """The durable record of one series' leases."""

    def write(self, lease: Lease) -> None:
        """Stores a new lease or replaces the one of that name. May refuse with `OurFault`."""

    def close(self, lease: Lease) -> None: ...

    def kept(self) -> list[Lease]:
        """The open leases that earlier attempts chose to keep."""


def remove(driver: Driver, lease: Lease, deadline: Deadline) -> bool:
    """Deletes what a lease stands for. False if its create may yet come through."""
    if lease.kind is LeaseKind.WORKSPACE:
        driver.release(lease.name, deadline)
        return True
    found = [lease.sandbox_id] if lease.sandbox_id else driver.find(lease.name, deadline)
    for sandbox_id in found:
        driver.destroy(sandbox_id, deadline)
    return bool(found)


class Leases:
    """What one attempt holds at a vendor."""

    def __init__(self, driver: Driver, journal: Journal, deadline: Deadline) -> None:
        self._driver = driver
        self._journal = journal
        self._deadline = deadline
        self._lifetime = timedelta(seconds=deadline.seconds + 2 * CLEANUP_SECONDS)
        self._held: dict[str, Lease] = {}

    def workspace(self) -> str:
        return self._open(LeaseKind.WORKSPACE).name

    def create(
        self,
        workspace: str | None = None,
        ports: tuple[int, ...] = (),
        options: object = None,
        lifetime: timedelta | None = None,
    ) -> Sandbox:
        """`lifetime` is for a sandbox that will be kept; any other need only last the attempt."""
        if workspace is None and self._driver.requires_workspace:
            workspace = self.workspace()
        lease = self._open(LeaseKind.SANDBOX)
        lifetime = min(lifetime or self._lifetime, self._driver.longest_lifetime or timedelta.max)
        spec = SandboxSpec(lease.name, lifetime, workspace, ports, options)
        sandbox = self._driver.create(spec, self._deadline)
        self._hold(replace(lease, sandbox_id=sandbox.id, notes={_WORKSPACE: workspace}))
        return sandbox

    def destroy(self, sandbox: Sandbox) -> None:
        self._driver.destroy(sandbox.id, self._deadline)
        self._close(self._lease_of(sandbox))

    def keep(self, sandbox: Sandbox, expires: datetime, notes: Mapping[str, Measurement]) -> None:
        """Lets a sandbox and its workspace outlive the attempt."""
        lease = self._lease_of(sandbox)
        workspace = self._held.get(str(lease.notes[_WORKSPACE]))
        for each in filter(None, (workspace, replace(lease, notes={**lease.notes, **notes}))):
            self._journal.write(replace(each, kept=True, expires=expires))
            del self._held[each.name]

    def kept(self) -> list[Lease]:
        """The sandboxes that earlier attempts kept, oldest first."""
        return [lease for lease in self._journal.kept() if lease.kind is LeaseKind.SANDBOX]

    def note(self, kept: Lease, notes: Mapping[str, Measurement]) -> None:
        if kept.name in [lease.name for lease in self.kept()]:
            self._journal.write(replace(kept, notes={**kept.notes, **notes}))

    def discard(self, kept: Lease) -> None:
        """Takes a kept sandbox and its workspace back, for `clean_up` to remove."""
        workspace = [each for each in self._journal.kept() if each.name == kept.notes[_WORKSPACE]]
        for lease in (*workspace, kept):
            self._hold(replace(lease, kept=False))

    def clean_up(self) -> None:
        """Removes what is still held, newest first. Whatever resists is left to the reaper."""
        deadline = Deadline(CLEANUP_SECONDS)
        settled = True
        for lease in reversed(list(self._held.values())):
            try:
                settled &= remove(self._driver, lease, deadline)
            except Fault:
                settled = False
            # A create that comes through late would bring its workspace back.
            if settled:
                self._close(lease)

    def _lease_of(self, sandbox: Sandbox) -> Lease:
        return next(held for held in self._held.values() if held.sandbox_id == sandbox.id)

    def _open(self, kind: LeaseKind) -> Lease:
        lease = Lease(f"vw-{secrets.token_hex(8)}", kind, datetime.now(UTC) + self._lifetime)
        self._hold(lease)
        return lease

    def _hold(self, lease: Lease) -> None:
        self._journal.write(lease)
        self._held[lease.name] = lease

    def _close(self, lease: Lease) -> None:
        self._journal.close(lease)
        del self._held[lease.name]

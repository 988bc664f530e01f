"""What a driver can do where a sandbox has no shell: drive a browser, or store files."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Protocol, runtime_checkable

from probes.deadline import Deadline
from probes.drivers.base import Driver
from probes.faults import OurFault

MANAGED_PROXY = "managed"


@dataclass(frozen=True)
class BrowserOptions:
    """A browser's `SandboxSpec.options`."""

    proxy: str | None = field(default=None, repr=False)  # `MANAGED_PROXY`, or a URL
    profile: str | None = None  # the vendor loads it first, and saves it at the end
    state: object = field(default=None, repr=False)  # from `export_state`


@dataclass(frozen=True)
class Visit:
    error: str | None = None  # Chromium's, as `net::ERR_TUNNEL_CONNECTION_FAILED`
    status: int | None = None
    setup_ms: float | None = None  # until the request could be sent
    reply_ms: float | None = None  # from then until the reply's headers


@runtime_checkable
class Browsers(Protocol):
    def evaluate(self, sandbox_id: str, expression: str, deadline: Deadline) -> object: ...

    def visit(self, sandbox_id: str, url: str, deadline: Deadline) -> Visit:
        """Opens a page. A page that does not load in nine tenths of the time is an error."""

    def set_cookie(self, sandbox_id: str, value: str, deadline: Deadline) -> None:
        """Sets the canary's cookie, which belongs to no real site."""

    def read_cookie(self, sandbox_id: str, deadline: Deadline) -> str | None: ...

    def export_state(self, sandbox_id: str, deadline: Deadline) -> object: ...

    def wait_for_profile(self, profile: str, sandbox_id: str, deadline: Deadline) -> None:
        """Returns once the vendor has saved the profile from that session, which has ended."""


@runtime_checkable
class FileStore(Protocol):
    @property
    def idle_lifetime(self) -> timedelta:
        """How long the vendor promises to keep a sandbox that nobody uses."""

    def upload(self, sandbox_id: str, content: bytes, deadline: Deadline) -> str:
        """Returns the file's id."""

    def download(self, sandbox_id: str, file_id: str, deadline: Deadline) -> bytes:
        """Raises `SandboxGone` if the sandbox has expired."""


def browsers_of(driver: Driver) -> Browsers:
    if not isinstance(driver, Browsers):
        raise OurFault(f"the {driver.kind} driver has no browser")
    return driver


def files_of(driver: Driver) -> FileStore:
    if not isinstance(driver, FileStore):
        raise OurFault(f"the {driver.kind} driver has no files")
    return driver

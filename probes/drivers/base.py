"""What a probe may ask of a vendor's sandboxes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Any

from pydantic import PrivateAttr

from probes.deadline import Deadline
from probes.faults import OurFault
from probes.observation import Measurement
from probes.settings import Folders, Settings

MAX_OUTPUT_BYTES = 4 * 1024 * 1024


class Capability(StrEnum):
    EXEC = "exec"
    WORKSPACE = "workspace"  # storage that a replacement sandbox can attach
    CRASH = "crash"
    PAUSE = "pause"


@dataclass(frozen=True)
class SandboxSpec:
    name: str  # unique; the driver labels the sandbox with it, so that `find` works
    lifetime: timedelta  # after which the vendor should end the sandbox by itself
    workspace: str | None = None  # storage to attach, created on first use


@dataclass(frozen=True)
class Sandbox:
    id: str  # enough by itself for another process to reach the sandbox
    request_id: str | None = None
    # `image`, `size` and `volume_size`, as far as the driver knows them
    shape: Mapping[str, Measurement] = field(default_factory=dict)


@dataclass(frozen=True)
class ExecResult:
    exit_code: int
    stdout: bytes
    stderr: bytes


class Driver(Settings, ABC):
    """A vendor's settings, and the calls that use them.

    Every call ends by its deadline, sends each request once, and may run beside other calls. It
    reports trouble by raising a `Fault` that says whose fault it is.
    """

    kind: str
    _folders: Folders = PrivateAttr(default_factory=Folders)

    def model_post_init(self, context: Any) -> None:
        if isinstance(context, Folders):
            self._folders = context

    @property
    @abstractmethod
    def capabilities(self) -> frozenset[Capability]: ...

    def problems(self) -> list[str]:
        """What would stop this driver from working, each with its fix. Creates nothing."""
        return []

    @abstractmethod
    def create(self, spec: SandboxSpec, deadline: Deadline) -> Sandbox: ...

    @abstractmethod
    def find(self, name: str, deadline: Deadline) -> list[str]:
        """The ids of live sandboxes created under `name`, for a create whose reply was lost."""

    @abstractmethod
    def destroy(self, sandbox_id: str, deadline: Deadline) -> None:
        """Ends the sandbox and keeps its workspace. One that is already gone is no fault."""

    def exec(
        self, sandbox_id: str, command: str, deadline: Deadline, stdin: bytes = b""
    ) -> ExecResult:
        """Runs a shell command in the workspace. Output past `MAX_OUTPUT_BYTES` is a fault."""
        raise self._cannot(Capability.EXEC)

    def crash(self, sandbox_id: str, deadline: Deadline) -> None:
        """Ends the machine without warning. `destroy` is still called afterwards."""
        raise self._cannot(Capability.CRASH)

    def pause(self, sandbox_id: str, deadline: Deadline) -> None:
        raise self._cannot(Capability.PAUSE)

    def resume(self, sandbox_id: str, deadline: Deadline) -> None:
        raise self._cannot(Capability.PAUSE)

    def release(self, workspace: str, deadline: Deadline) -> None:
        """Deletes a workspace. One that is already gone is no fault."""

    def _cannot(self, capability: Capability) -> OurFault:
        return OurFault(f"the {self.kind} driver has no {capability}")

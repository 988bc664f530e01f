"""Calling the functions of `probes.guest` inside a sandbox, and distrusting what comes back."""

import base64
import json
import re
import secrets
import shlex
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.drivers.base import Capability, Driver, Sandbox
from probes.faults import Fault, OurFault, VendorFault, excerpt
from probes.observation import Layer
from probes.steps.first_command import challenge, fault_for_output
from probes.steps.machine_shape import complete_shape

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Some vendors cut off a command that has been silent for a minute.
LONGEST_CALL_SECONDS = 20.0

_GUEST_IMPORT = re.compile(r"^from (probes\.guest\.\w+) import", re.MULTILINE)
_BROKEN_STORAGE = {"EIO", "ESTALE", "EUCLEAN", "EBADMSG", "ENOTCONN", "EREMOTEIO"}
_FULL_STORAGE = {"ENOSPC", "EDQUOT", "EFBIG"}


@dataclass(frozen=True)
class Guest:
    driver: Driver
    sandbox: Sandbox
    deadline: Deadline
    private: bool = False  # send arguments on standard input, since command lines get logged

    @classmethod
    def create(
        cls, attempt: Attempt, workspace: str | None, ports: tuple[int, ...] = ()
    ) -> "Guest":
        with attempt.stage("create", Layer.CONTROL_PLANE):
            sandbox = attempt.create_sandbox(workspace, ports)
        return cls.greet(attempt, sandbox)

    @classmethod
    def with_storage(cls, attempt: Attempt) -> "Guest":
        """On a new workspace, where the vendor offers them."""
        return cls.create(attempt, workspace_if_offered(attempt))

    @classmethod
    def greet(cls, attempt: Attempt, sandbox: Sandbox) -> "Guest":
        """A sandbox that runs nothing at all is thus not taken for a failure of its storage."""
        with attempt.stage("first_exec", Layer.COMPUTE):
            challenge(attempt.driver, sandbox.id, attempt.deadline)
        complete_shape(attempt, sandbox.id)
        return cls(attempt.driver, sandbox, attempt.deadline)

    def within(self, seconds: float) -> "Guest":
        return replace(self, deadline=Deadline(min(seconds, self.deadline.remaining())))

    def call(
        self,
        function: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        mark = secrets.token_hex(8)
        request = {
            "modules": list(_modules(function.__module__).items()),
            "function": function.__name__,
            "arguments": None if self.private else [arguments, keywords],
            "mark": mark,
        }
        packed = base64.b64encode(zlib.compress(json.dumps(request).encode())).decode()
        command = f"python3 -I -c {shlex.quote(_source('launcher'))} {packed}"
        stdin = f"{json.dumps([arguments, keywords])}\n".encode() if self.private else b""
        output = self.driver.exec(self.sandbox.id, command, self.deadline, stdin)
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            reply = json.loads(output.stdout.partition(mark.encode())[2].partition(b"\n")[0])
            if "error" in reply:
                raise _fault_for_error(
                    excerpt(str(reply["code"]), 40), excerpt(str(reply["error"]))
                )
            result: _Result = _validator(function).validate_python(reply["result"])
            return result
        if output.exit_code == 127 or b"python3: not found" in output.stderr:
            raise OurFault(f"the image needs python3, 3.8 or later: {excerpt(output.stderr)}")
        raise fault_for_output(output)

    def tidy(self, folder: str) -> None:
        """Deletes a folder of ours, for storage that cannot be released. Failing is no fault."""
        with suppress(Fault):
            deadline = self.within(LONGEST_CALL_SECONDS).deadline
            self.driver.exec(self.sandbox.id, f"rm -rf {shlex.quote(folder)}", deadline)


def workspace_if_offered(attempt: Attempt) -> str | None:
    offered = Capability.WORKSPACE in attempt.driver.capabilities
    return attempt.leases.workspace() if offered else None


def new_folder_name() -> str:
    return f"vendorwatch-{secrets.token_hex(8)}"


def _fault_for_error(code: str, message: str) -> Fault:
    if code in _BROKEN_STORAGE:
        return VendorFault(f"the storage failed: {message} ({code})", layer=Layer.DATA)
    if code in _FULL_STORAGE:
        return OurFault(f"the disk is full: {message} ({code})")
    return OurFault(f"the canary could not run: {message} ({code})")


@cache
def _source(module: str) -> str:
    return files("probes.guest").joinpath(f"{module}.py").read_text(encoding="utf-8")


def _modules(name: str) -> dict[str, str]:
    """A module's source, after those of the guest modules that it imports."""
    source = _source(name.rpartition(".")[2])
    needed: dict[str, str] = {}
    for imported in _GUEST_IMPORT.findall(source):
        needed |= _modules(imported)
    return needed | {name: source}


@cache
def _validator(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"], config=ConfigDict(allow_inf_nan=False))

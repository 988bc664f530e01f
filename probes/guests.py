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
from probes.drivers.base import Capability, Driver, ExecResult, Sandbox
from probes.faults import Fault, OurFault, Unreachable, VendorFault, excerpt
from probes.observation import Layer

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Some vendors cut off a command that has been silent for a minute.
LONGEST_CALL_SECONDS = 20.0

_GUEST_IMPORT = re.compile(r"^from (probes\.guest\.\w+) import", re.MULTILINE)
_BROKEN_STORAGE = {"EIO", "ESTALE", "EUCLEAN", "EBADMSG", "ENOTCONN", "EREMOTEIO"}
_FULL_STORAGE = {"ENOSPC", "EDQUOT", "EFBIG"}
_BROKEN_PYTHON = re.compile(rb"Traceback \(most|SyntaxError|Fatal Python error")


@dataclass(frozen=True)
class Guest:
    driver: Driver
    sandbox: Sandbox
    deadline: Deadline
    private: bool = False  # send arguments on standard input, since command lines get logged

    @classmethod
    def create(cls, attempt: Attempt, workspace: str | None, stage: str = "create") -> "Guest":
        with attempt.stage(stage, Layer.CONTROL_PLANE):
            return cls(attempt.driver, attempt.create_sandbox(workspace), attempt.deadline)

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


def fault_for_output(output: ExecResult) -> Fault:
    """For a command that did not print what it must."""
    said = excerpt(output.stderr if output.exit_code and output.stderr else output.stdout, 120)
    if output.exit_code in (126, 127) or _BROKEN_PYTHON.search(output.stderr):
        return OurFault(f"the image cannot run the canary: {said}")
    if output.exit_code < 0:
        return OurFault(f"signal {-output.exit_code} ended the client on this machine")
    if b"No space left on device" in output.stderr:
        return OurFault(f"the disk is full: {said}")
    if output.exit_code:
        # This may be a client of the vendor's that could not connect.
        return Unreachable(f"the command exited with {output.exit_code}: {said or 'no output'}")
    return VendorFault(f"the sandbox answered garbage: {said!r}")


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

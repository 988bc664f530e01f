"""Bytes in and out of a command, through an API that carries only text."""

import base64
import binascii
import re
import secrets
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable

from probes.deadline import Deadline
from probes.drivers.base import MAX_OUTPUT_BYTES, ExecResult, too_much_output
from probes.drivers.hosted.client import Client, DriverT
from probes.faults import OurFault, VendorFault, excerpt

VOLUME_PATH = "/mnt/vendorwatch"
MAX_STDIN_BYTES = 8 * 1024 * 1024

_OWN_DISK_PATH = "/var/tmp/vendorwatch"
_LONGEST_SCRIPT = 60_000  # Modal takes 64 KiB of arguments, and Linux 128 KiB in one
_MOST_TEXT = 3 * MAX_OUTPUT_BYTES  # both streams at their limit, in base64
_BEGIN = "vw-begin"
_END = re.compile(r"vw-exit (\d{1,3})\s*\Z")
_LACKS_TOOLS = "vw-lacks-tools"
_NO_FOLDER = "vw-no-folder"
_ENVELOPE = """\
command -v base64 >/dev/null && command -v head >/dev/null || {{ echo {lacks}; exit; }}
cd {volume} 2>/dev/null || {{ mkdir -p {own_disk} && cd {own_disk}; }} ||
  {{ echo {no_folder}; exit; }}
echo {begin}; echo {begin} >&2; exec 4>&1
code=$( {{ {{ {{ {feed} sh -c {command} 2>&3 3>&- 4>&- 5>&-; echo $? >&5; }} \\
  | head -c {limit} | base64 >&4; }} 3>&1 | head -c {limit} | base64 >&2; }} 5>&1 )
echo "vw-exit $code"
"""


class ShellClient(Client[DriverT], ABC):
    @abstractmethod
    def run_script(self, deadline: Deadline, sandbox_id: str, script: str) -> tuple[str, str]:
        """Runs `sh -c script` to its end, and returns its standard output and error."""

    def confirm_running(self, deadline: Deadline, sandbox_id: str) -> None:
        """Raises `SandboxGone` if that is why a command ended early."""

    def exec(self, deadline: Deadline, sandbox_id: str, command: str, stdin: bytes) -> ExecResult:
        if len(stdin) > MAX_STDIN_BYTES:
            raise OurFault(f"a command's input may be {MAX_STDIN_BYTES // 2**20} MiB at most")
        script = _envelope(command, stdin)
        if len(script.encode()) > _LONGEST_SCRIPT:
            script = self._upload(deadline, sandbox_id, script)
        stdout, stderr = self.run_script(deadline, sandbox_id, script)
        if stdout.strip() == _LACKS_TOOLS:
            raise OurFault("the image lacks base64 or head; choose one with coreutils or busybox")
        if stdout.strip() == _NO_FOLDER and "Input/output error" not in stderr:
            raise OurFault(f"the image gives its user no folder to work in: {excerpt(stderr)}")
        if not (end := _END.search(stdout[-100:])):
            self.confirm_running(deadline, sandbox_id)
            raise VendorFault(f"the command was cut short: {excerpt(stderr or stdout)!r}")
        streams = [_decode(stdout.rpartition("vw-exit")[0]), _decode(stderr)]
        if sum(map(len, streams)) > MAX_OUTPUT_BYTES:
            raise too_much_output()
        return ExecResult(int(end[1]), *streams)

    def _upload(self, deadline: Deadline, sandbox_id: str, script: str) -> str:
        """Sends a long script in pieces, and returns a short one that runs it."""
        path = f"/tmp/vw-script-{secrets.token_hex(8)}"
        text = base64.b64encode(f"rm -f {path}\n{script}".encode()).decode()
        for start in range(0, len(text), _LONGEST_SCRIPT):
            piece = text[start : start + _LONGEST_SCRIPT]
            append = f"printf %s {piece} | base64 -d >>{path} && echo stored"
            stdout, stderr = self.run_script(deadline, sandbox_id, append)
            if stdout.strip() != "stored":
                self.confirm_running(deadline, sandbox_id)
                raise OurFault(f"could not store a command's input: {excerpt(stderr)}")
        return f"sh {path}"


def gather(pieces: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """Joins pairs of standard output and error as they stream in, up to a bound."""
    stdout, stderr, size = [], [], 0
    for out, err in pieces:
        stdout.append(out)
        stderr.append(err)
        if (size := size + len(out) + len(err)) > _MOST_TEXT:
            raise too_much_output()
    return "".join(stdout), "".join(stderr)


def _envelope(command: str, stdin: bytes) -> str:
    feed = f"printf %s {base64.b64encode(stdin).decode()} | base64 -d |" if stdin else "</dev/null"
    return _ENVELOPE.format(
        lacks=_LACKS_TOOLS,
        no_folder=_NO_FOLDER,
        volume=VOLUME_PATH,
        own_disk=_OWN_DISK_PATH,
        begin=_BEGIN,
        feed=feed,
        command=shlex.quote(command),
        limit=MAX_OUTPUT_BYTES + 1,
    )


def _decode(text: str) -> bytes:
    _, began, encoded = text.partition(_BEGIN)
    if not began:
        if len(text) >= MAX_OUTPUT_BYTES:
            raise too_much_output()
        raise OurFault("the command printed more than the vendor keeps")
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except (binascii.Error, ValueError):
        raise VendorFault(f"the command's output was garbled: {excerpt(encoded)!r}") from None

"""Running OpenSSH's client, and telling its failures from those of the command that it runs."""

import os
import re
import secrets
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from probes.deadline import Deadline
from probes.drivers import pipes
from probes.drivers.base import ExecResult
from probes.faults import Fault, OurFault, Unreachable, excerpt

_CLIENT_FAILED = 255
_OUR_TROUBLE = re.compile(
    r"permission denied|host key|identification has changed|authentication fail"
    r"|operation not permitted",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(
    r"connect to host|could not resolve|connection (closed|reset|timed out)|closed by remote host"
    r"|broken pipe|not responding|kex_exchange_identification|received disconnect",
    re.IGNORECASE,
)
# A jump host or proxy command complains first, and ssh has no name for the peer behind one.
_THROUGH_A_PROXY = re.compile(r". kex_exchange_identification|UNKNOWN port 65535")
_BEYOND_THE_PROXY = "open failed: connect failed"


def run(client: Sequence[str], script: str, deadline: Deadline, stdin: bytes = b"") -> ExecResult:
    # The client's own status, 255, is one that a command may have too, so the status is printed.
    mark = f"vw-{secrets.token_hex(4)}-exit="
    remote = shlex.join(["sh", "-c", f"({script}\n); echo {mark}$? >&2"])
    result = pipes.run([*client, remote], deadline, stdin)
    stderr, ended, status = result.stderr.rpartition(mark.encode())
    if not (ended and (code := re.match(rb"\d+", status))):
        raise _fault(result.exit_code, result.stderr)
    return replace(result, exit_code=int(code[0]), stderr=stderr)


@contextmanager
def forward(client: Sequence[str], port: int, deadline: Deadline) -> Iterator[int]:
    """Yields a port of this machine that leads to `port` on the other."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        near = placeholder.getsockname()[1]
    options = ["-oExitOnForwardFailure=yes", "-L", f"127.0.0.1:{near}:127.0.0.1:{port}"]
    options.append("-oLogLevel=INFO")  # the level at which it tells of a forward that is forbidden
    with tempfile.TemporaryFile() as complaints:
        # `cat` ends with our pipe, so the forward cannot outlive this process.
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": complaints}
        process = pipes.start([client[0], *options, *client[1:], "cat"], None, **streams)
        try:
            while not _is_listening(near):
                if process.poll() is not None:
                    complaints.seek(0)
                    raise _fault(process.returncode, complaints.read(4096))
                time.sleep(min(pipes.POLL_SECONDS, deadline.remaining()))
            try:
                yield near
            except Unreachable:
                if b"administratively prohibited" in os.pread(complaints.fileno(), 65536, 0):
                    raise OurFault("the machine's sshd does not allow forwarding") from None
                raise
        finally:
            pipes.kill(process)
            if process.stdin:
                process.stdin.close()


def goes_straight(client: Sequence[str]) -> bool:
    """Asks ssh for its settings, since ~/.ssh/config has a say. It connects to nothing."""
    try:
        settings = pipes.run([client[0], "-G", *client[1:]], Deadline(2), b"")
    except Fault:
        return False
    return not (settings.exit_code or re.search(rb"^proxy(jump|command) ", settings.stdout, re.M))


def _is_listening(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", port)) == 0


def _fault(status: int, complaint: bytes) -> Fault:
    """A setup can be wrong in too many ways to list, so it is silence that must be recognised."""
    if status != _CLIENT_FAILED:  # a login shell such as nologin, or a forced command
        return OurFault(f"the login did not run our command (status {status}) {excerpt(complaint)}")
    said = excerpt(complaint, 4096)
    if _THROUGH_A_PROXY.search(said):
        silent = _BEYOND_THE_PROXY in said
    else:
        silent = not said or bool(_NO_ANSWER.search(said))
    blamed = Unreachable if silent and not _OUR_TROUBLE.search(said) else OurFault
    return blamed(excerpt(complaint) or "the connection closed")

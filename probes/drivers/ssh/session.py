"""Running OpenSSH's client, and telling its failures from those of the command that it runs."""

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

_OUR_TROUBLE = re.compile(
    rb"permission denied|host key|identification has changed|authentication fail|bad config"
    rb"|unprotected private key|no such identity|command-line|unable to negotiate|can't open",
    re.IGNORECASE,
)


def run(client: Sequence[str], script: str, deadline: Deadline, stdin: bytes = b"") -> ExecResult:
    # The client's own status, 255, is one that a command may have too, so the status is printed.
    mark = f"vw-{secrets.token_hex(4)}-exit="
    remote = shlex.join(["sh", "-c", f"({script}\n); echo {mark}$? >&2"])
    result = pipes.run([*client, remote], deadline, stdin)
    stderr, ended, status = result.stderr.rpartition(mark.encode())
    if not (ended and (code := re.match(rb"\d+", status))):
        raise _fault(result.stderr)
    return replace(result, exit_code=int(code[0]), stderr=stderr)


@contextmanager
def forward(client: Sequence[str], port: int, deadline: Deadline) -> Iterator[int]:
    """Yields a port of this machine that leads to `port` on the other."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        near = placeholder.getsockname()[1]
    options = ["-oExitOnForwardFailure=yes", "-L", f"127.0.0.1:{near}:127.0.0.1:{port}"]
    with tempfile.TemporaryFile() as complaints:
        # `cat` ends with our pipe, so the forward cannot outlive this process.
        process = pipes.start(
            [client[0], *options, *client[1:], "cat"],
            None,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
        )
        try:
            while not _is_listening(near):
                if process.poll() is not None:
                    complaints.seek(0)
                    raise _fault(complaints.read(4096))
                time.sleep(min(pipes.POLL_SECONDS, deadline.remaining()))
            yield near
        finally:
            pipes.kill(process)
            if process.stdin:
                process.stdin.close()


def _is_listening(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", port)) == 0


def _fault(complaint: bytes) -> Fault:
    blamed = OurFault if _OUR_TROUBLE.search(complaint[-4096:]) else Unreachable
    return blamed(excerpt(complaint) or "the connection closed")

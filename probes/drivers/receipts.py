"""A create command prints into a file, so that the id outlives us if we are killed."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from probes.deadline import Deadline
from probes.drivers import pipes
from probes.drivers.base import MAX_OUTPUT_BYTES, ExecResult, too_much_output
from probes.faults import OurFault, TimedOut

_ID = re.compile(rb"[\w/][!-~]{0,511}")
_TAIL_BYTES = 4096
_KEPT_SECONDS = 35 * 86400
_LATE_SECONDS = 30
# Ends process group $1 after $2 seconds, unless it ends first.
_WATCHDOG = 'n=$2; while kill -0 -"$1"; do [ $((n -= 1)) -lt 0 ] && kill -9 -"$1"; sleep 1; done'


def printed_id(stdout: bytes) -> str | None:
    """The last line, if it is one word that no program would take for an option."""
    last = stdout.strip().rpartition(b"\n")[2].strip()
    return last.decode() if _ID.fullmatch(last) else None


class Receipts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def run(self, arguments: Sequence[str], cwd: Path, name: str, deadline: Deadline) -> ExecResult:
        deadline.remaining()
        receipt = self._folder / name
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with receipt.open("w+b") as stdout, tempfile.TemporaryFile() as stderr:
                process = pipes.start(
                    arguments, cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
                )
                exit_code = _wait(process, (stdout, stderr), deadline)
                result = ExecResult(exit_code, _tail(stdout), _tail(stderr))
        except OSError as error:
            raise OurFault(f"could not write in {self._folder}: {error.strerror}") from None
        if not printed_id(result.stdout):
            receipt.unlink(missing_ok=True)
        return result

    def find(self, name: str) -> str | None:
        with suppress(FileNotFoundError), (self._folder / name).open("rb") as receipt:
            return printed_id(_tail(receipt))
        return None

    def discard(self, sandbox_id: str) -> None:
        for receipt in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                stale = time.time() - receipt.stat().st_mtime > _KEPT_SECONDS
                if stale or self.find(receipt.name) == sandbox_id:
                    receipt.unlink()


def _wait(process: subprocess.Popen[bytes], files: Sequence[IO[bytes]], deadline: Deadline) -> int:
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(pipes.POLL_SECONDS)
        if sum(os.fstat(file.fileno()).st_size for file in files) > MAX_OUTPUT_BYTES:
            pipes.kill(process)
            for file in files:
                file.truncate(0)
            raise too_much_output()
        if process.returncode is not None:
            return process.returncode
        try:
            deadline.remaining()
        except TimedOut:
            _let_finish(process)
            raise


def _let_finish(process: subprocess.Popen[bytes]) -> None:
    """Killing a late create would lose the id of a sandbox that may already exist."""
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(process.pid), str(_LATE_SECONDS)]
    watchdog = pipes.start(command, None, **silent)

    def reap() -> None:
        process.wait()
        watchdog.wait()

    threading.Thread(target=reap, daemon=True).start()


def _tail(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))

"""A process that `up` starts, starts again and stops, with all that descends from it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

import psutil

_STOP_SECONDS = 12
_AT_REST_SECONDS = 20


class Child:
    def __init__(
        self, command: list[str], environment: dict[str, str], scrub: Callable[[str], str]
    ) -> None:
        self._command, self._environment, self._scrub = command, environment, scrub
        self._process: subprocess.Popen[bytes] | None = None
        self._sessions: set[int] = set()  # an earlier start's stays while a run of its goes on
        self._cpu_seconds = self._last_busy = 0.0
        self._stopping = False

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def is_at_rest(self) -> bool:
        """For a service that polls. One that has crashed may hang on its way out."""
        with suppress(psutil.Error):
            used = sum(psutil.Process(self._process.pid).cpu_times()[:2]) if self._process else 0
            if used != self._cpu_seconds:
                self._cpu_seconds, self._last_busy = used, time.monotonic()
        return time.monotonic() - self._last_busy > _AT_REST_SECONDS

    def start(self) -> None:
        """Kills the last one, but not its children: a watch goes on until its successor ticks."""
        if self._stopping:
            return
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._sessions.add(self._process.pid)
        self._last_busy = time.monotonic()
        threading.Thread(
            target=self._relay, args=(self._process.stdout, self._process.pid), daemon=True
        ).start()

    def interrupt(self) -> None:
        """Each whole group, as a terminal would, so that runs can clean up after them."""
        self._stopping = True
        for session in set(self.members().values()):
            with suppress(ProcessLookupError):
                os.killpg(session, signal.SIGINT)

    def members(self) -> dict[psutil.Process, int]:
        """The processes that are left, each with its session."""
        found = {}
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                session = os.getsid(process.pid)
                if session in self._sessions and process.status() != psutil.STATUS_ZOMBIE:
                    found[process] = session
        return found

    def _relay(self, output: IO[bytes], session: int) -> None:
        """Shows the output without secrets, and without the tracebacks of being stopped."""
        with output:
            for line in output:
                if not self._stopping:
                    with suppress(OSError):  # the pipe must be drained even with no terminal
                        sys.stderr.write(self._scrub(line.decode(errors="replace")))
        while session in self.members().values():
            time.sleep(1)
        self._sessions.discard(session)  # its id may now be given to a stranger


def stop_all(children: Sequence[Child]) -> None:
    for child in children:
        child.interrupt()
    gives_up = time.monotonic() + _STOP_SECONDS
    while left := [process for child in children for process in child.members()]:
        for process in left if time.monotonic() > gives_up else ():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.2)

"""A process that `up` starts, starts again and stops, with all that descends from it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

import psutil

from probes.fork_server import ForkServer

_STOP_SECONDS = 12
_AT_REST_SECONDS = 20


class Child:
    def __init__(
        self, forks: ForkServer, name: str, main: str, scrub: Callable[[str], str], *arguments: str
    ) -> None:
        """`main` is a command's entry point, as "module:function"."""
        self._forks, self._name, self._main = forks, name, main
        self._scrub, self._arguments = scrub, arguments
        self._process: psutil.Process | None = None
        self._sessions: set[int] = set()  # an earlier start's stays while a run of its goes on
        self._cpu_seconds = self._last_busy = 0.0
        self._stopping = False
        self._starting = threading.Lock()

    @property
    def is_running(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            if self._process and self._process.is_running():
                return self._process.status() != psutil.STATUS_ZOMBIE
        return False

    def is_at_rest(self) -> bool:
        """For a service that polls. One that has crashed may hang on its way out."""
        with suppress(psutil.Error):
            used = sum(self._process.cpu_times()[:2]) if self._process else 0
            if used != self._cpu_seconds:
                self._cpu_seconds, self._last_busy = used, time.monotonic()
        return time.monotonic() - self._last_busy > _AT_REST_SECONDS

    def start(self, *more_arguments: str) -> None:
        self.kill()
        self.start_another(*more_arguments)

    def kill(self) -> None:
        """But not its children: a watch goes on until its successor ticks."""
        if self._process and not self._stopping:
            with suppress(psutil.NoSuchProcess):
                self._process.kill()
            while self.is_running and not self._stopping:  # it may hold a port or a lock
                time.sleep(0.01)

    def start_another(self, *more_arguments: str) -> psutil.Process | None:
        """Returns the last one, which goes on. If none can start, this is then not running."""
        with self._starting:
            if self._stopping:
                return None
            last, self._process = self._process, None
            run = partial(_run, self._main, [self._name, *self._arguments, *more_arguments])
            output, writing = os.pipe()
            try:
                self._process = self._forks.fork(self._name, run, writing)
            except OSError:
                os.close(output)
                return last
            finally:
                os.close(writing)
            self._sessions.add(self._process.pid)
        self._last_busy = time.monotonic()
        threading.Thread(target=self._relay, args=(output, self._process.pid), daemon=True).start()
        return last

    def interrupt(self) -> None:
        """Each whole group, as a terminal would, so that runs can clean up after them."""
        with self._starting:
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

    def _relay(self, output: int, session: int) -> None:
        """Shows the output without secrets, and without the tracebacks of being stopped."""
        with os.fdopen(output, "rb") as lines:
            for line in lines:
                if not self._stopping:
                    with suppress(OSError):  # the pipe must be drained even with no terminal
                        sys.stderr.write(self._scrub(line.decode(errors="replace")))
        while session in self.members().values():
            time.sleep(1)
        self._sessions.discard(session)  # its id may now be given to a stranger


def _run(main: str, command: list[str], output: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    os.close(output)
    # The old objects would go on taking the pipe for a file in which they can seek.
    sys.stdout, sys.stderr = (
        os.fdopen(number, "w", 1, errors="backslashreplace", closefd=False) for number in (1, 2)
    )
    sys.argv[:] = command
    resolve_name(main)()


def stop_all(children: Sequence[Child]) -> None:
    for child in children:
        child.interrupt()
    gives_up = time.monotonic() + _STOP_SECONDS
    while left := [process for child in children for process in child.members()]:
        for process in left if time.monotonic() > gives_up else ():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.2)

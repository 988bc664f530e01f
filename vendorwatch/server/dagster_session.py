"""One start of `dagster dev`, with every process that descends from it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from vendorwatch.config.scrubber import Scrubber

_STOP_SECONDS = 12
_AT_REST_SECONDS = 20
# A clone has a dagster.yaml for plain `dagster dev`, and Dagster warns that it is not using it.
_BESIDE_THE_POINT = b"Found a dagster instance configuration value"
_SERVICES = ("dagster._daemon", "dagster_webserver")
_OF_A_RUN = "from multiprocessing."  # a worker, or what cleans up after the last one


class _Progress:
    """Both services poll all the time. One that has crashed may hang on its way out, at rest."""

    def __init__(self, process: psutil.Process) -> None:
        self._process = process
        self._cpu_seconds, self._noted = 0.0, time.monotonic()

    def goes_on(self) -> bool:
        with suppress(psutil.Error):
            if (used := sum(self._process.cpu_times()[:2])) > self._cpu_seconds:
                self._cpu_seconds, self._noted = used, time.monotonic()
        return time.monotonic() - self._noted < _AT_REST_SECONDS


class DagsterSession:
    def __init__(self, command: list[str], environment: dict[str, str], scrubber: Scrubber) -> None:
        self._process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._services: dict[psutil.Process, _Progress] = {}
        self._stopping = False
        threading.Thread(target=self._relay, args=(scrubber,), daemon=True).start()

    def has_failed(self) -> bool:
        """Dagster notices a dead daemon too, but then waits for the watch, which has no end."""
        if self._process.poll() is not None:
            return True
        if len(self._services) < len(_SERVICES):
            found = (each for each in self.members() if _has_argument(each, *_SERVICES))
            self._services = {each: _Progress(each) for each in found} | self._services
        return not all(
            _is_alive(each) and self._services[each].goes_on() for each in self._services
        )

    def kill_all_but_runs(self) -> None:
        """A run needs none of the others, so the watch goes on until its successor ticks."""
        while doomed := set(self.members()) - self._runs():
            _kill(list(doomed))
            time.sleep(0.05)
        self._process.wait()

    def interrupt(self) -> None:
        """The whole group, as a terminal would, so that runs can clean up after them."""
        self._stopping = True
        if self.members():
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGINT)

    def members(self) -> list[psutil.Process]:
        self._process.poll()
        members = []
        for process in psutil.process_iter():
            with suppress(OSError):
                if os.getsid(process.pid) == self._process.pid and _is_alive(process):
                    members.append(process)
        return members

    def _runs(self) -> set[psutil.Process]:
        runs = set()
        for process in self.members():
            if _has_argument(process, _OF_A_RUN):
                with suppress(psutil.Error):
                    runs |= {process, *process.children(recursive=True)}
        return runs

    def _relay(self, scrubber: Scrubber) -> None:
        """Shows Dagster's output without secrets, and without the tracebacks of being stopped."""
        for line in self._process.stdout or ():
            if not self._stopping and _BESIDE_THE_POINT not in line:
                with suppress(OSError):  # the pipe must be drained even if our terminal is gone
                    sys.stderr.write(scrubber.scrub(line.decode(errors="replace")))


def stop_all(sessions: Sequence[DagsterSession]) -> None:
    def members() -> list[psutil.Process]:
        return [process for session in sessions for process in session.members()]

    for session in sessions:
        session.interrupt()
    gives_up = time.monotonic() + _STOP_SECONDS
    while members() and time.monotonic() < gives_up:
        time.sleep(0.2)
    while left := members():
        _kill(left)
        time.sleep(0.05)


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _has_argument(process: psutil.Process, *starts: str) -> bool:
    with suppress(psutil.Error):
        return any(argument.startswith(starts) for argument in process.cmdline())
    return False


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False

"""Threads for attempts: as many as are needed at once, and each used again.

Starting a thread waits for it, which under load makes ticks late. The standard pool will not do,
since it holds up the process' exit for an attempt that hangs.
"""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_IDLE_SECONDS = 30


class Crew:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._counts = threading.Condition()
        self._threads = 0
        self._unfinished = 0

    def start(self, job: Callable[[], object]) -> None:
        """The job never waits for another."""
        with self._counts:
            self._unfinished += 1
            is_short = self._unfinished > self._threads
            self._threads += is_short
        self._jobs.put(job)
        if is_short:
            threading.Thread(target=self._work, name="attempt", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether every job ended in that time."""
        with self._counts:
            return self._counts.wait_for(lambda: not self._unfinished, seconds)

    def _work(self) -> None:
        while self._do_next():
            pass

    def _do_next(self) -> bool:
        """Whether this thread is still wanted."""
        try:
            job = self._jobs.get(timeout=_IDLE_SECONDS)
        except Empty:
            with self._counts:
                is_spare = self._threads > self._unfinished
                self._threads -= is_spare
            return not is_spare
        survived = False
        try:
            job()
            survived = True
        finally:
            with self._counts:
                self._unfinished -= 1
                self._threads -= not survived
                self._counts.notify_all()
        return True

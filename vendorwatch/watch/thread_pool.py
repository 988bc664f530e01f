"""Threads for attempts: as many as are needed at once, and each used again.

Starting a thread waits for it, which under load makes ticks late. The standard pool will not do,
since it holds up the process' exit for an attempt that hangs.
"""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_IDLE_SECONDS = 30

_Job = Callable[[], object]


class ThreadPool:
    def __init__(self) -> None:
        # The last to finish is the next to work. If they took turns, none would ever be spare.
        self._idle: list[SimpleQueue[_Job]] = []
        self._counts = threading.Condition()
        self._unfinished = 0

    def start(self, job: _Job) -> None:
        """The job never waits for another."""
        with self._counts:
            self._unfinished += 1
            if self._idle:
                self._idle.pop().put(job)
                return
        inbox: SimpleQueue[_Job] = SimpleQueue()
        inbox.put(job)
        threading.Thread(target=self._work, args=(inbox,), name="attempt", daemon=True).start()

    def wait(self, seconds: float) -> bool:
        """Whether every job ended in that time."""
        with self._counts:
            return self._counts.wait_for(lambda: not self._unfinished, seconds)

    def _work(self, inbox: SimpleQueue[_Job]) -> None:
        while self._do_next(inbox):
            pass

    def _do_next(self, inbox: SimpleQueue[_Job]) -> bool:
        """Whether this thread is still wanted."""
        try:
            job = inbox.get(timeout=_IDLE_SECONDS)
        except Empty:
            with self._counts:
                if is_spare := inbox in self._idle:
                    self._idle.remove(inbox)
            return not is_spare
        survived = False
        try:
            job()
            survived = True
        finally:
            with self._counts:
                self._unfinished -= 1
                if survived:
                    self._idle.append(inbox)
                self._counts.notify_all()
        return True

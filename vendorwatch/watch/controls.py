"""The user's control URLs, which tell a vendor's outage from a fault in our own network."""

import threading
import time
from collections.abc import Sequence
from datetime import timedelta

from pydantic import SecretStr

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.faults import Fault
from probes.kinds.http import HttpProbe
from probes.observation import Layer

EVERY = timedelta(seconds=15)
TIMEOUT = timedelta(seconds=3)


def control_probes(urls: Sequence[SecretStr]) -> dict[str, HttpProbe]:
    # Any answer short of a server error shows that our network works.
    answers = tuple(range(100, 500))
    probes = (
        HttpProbe(url=url, every=EVERY, timeout=TIMEOUT, expect_status=answers, layer=Layer.NETWORK)
        for url in urls
    )
    return {f"control-{number}": probe for number, probe in enumerate(probes, 1)}


class Controls:
    def __init__(self, urls: Sequence[SecretStr]) -> None:
        self.probes = control_probes(urls)
        self._asking = threading.Lock()
        self._last_round = (float("-inf"), False)  # when it began, and whether any answered
        self._last_failure = dict.fromkeys(self.probes, float("-inf"))

    def note_failure(self, name: str) -> None:
        self._last_failure[name] = time.monotonic()

    def answered_since(self, started: float) -> bool:
        """Whether our network worked from `started`, on the monotonic clock, until now.

        Asking only afterwards would miss a fault of ours that ended while a probe was waiting.
        """
        failed_at = time.monotonic()
        with self._asking:
            # Probes that fail together share one round.
            if self._last_round[0] < failed_at:
                self._last_round = (time.monotonic(), self._any_answers())
            answered = self._last_round[1]
        return answered and min(self._last_failure.values()) < started

    def _any_answers(self) -> bool:
        answered, finished = threading.Event(), threading.Semaphore(0)

        def ask(name: str) -> None:
            try:
                self.probes[name].run(Attempt(Deadline(TIMEOUT.total_seconds())))
                answered.set()
            except Fault:
                self.note_failure(name)
            finally:
                finished.release()

        # A name lookup can hang past any deadline, so each control gets a thread.
        for name in self.probes:
            threading.Thread(target=ask, args=(name,), daemon=True).start()
        deadline = time.monotonic() + TIMEOUT.total_seconds() + 0.5
        for _ in self.probes:
            in_time = finished.acquire(timeout=max(0, deadline - time.monotonic()))
            if not in_time or answered.is_set():
                break
        return answered.is_set()

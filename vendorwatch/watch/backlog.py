"""Observations on their way from the ticks to the ledger."""

import threading
import time
from collections.abc import Iterable, Iterator

from probes.observation import Observation
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record
from vendorwatch.util.instants import SECOND, instant_of
from vendorwatch.watch.spool import Spool
from vendorwatch.watch.writer import record

_HUNG_AFTER_SECONDS = 1.5
_SETBACK = 10 * SECOND  # more than the controls can delay an observation


class Backlog:
    """They leave memory only once they are in the ledger or the spool."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._waiting: list[Observation] = []
        self._copied = 0  # of those, from the first on, into the spool
        self._changing = threading.Lock()
        self._copying = threading.Lock()
        self._storing = threading.Lock()
        self._storing_since: float | None = None

    @property
    def is_hung(self) -> bool:
        since = self._storing_since
        return since is not None and time.monotonic() - since > _HUNG_AFTER_SECONDS

    def add(self, observations: Iterable[Observation]) -> None:
        with self._changing:
            self._waiting += observations

    def store(self) -> Iterator[Record]:
        with self._storing:
            self._storing_since = time.monotonic()
            try:
                yield from map(Record.of, self._forget_the_spooled())
                for batch in _between_setbacks(self._waiting.copy()):
                    stored = record(self._deployment, batch)
                    with self._copying, self._changing:
                        del self._waiting[: len(batch)]
                        self._copied = max(0, self._copied - len(batch))
                    yield from stored
            finally:
                self._storing_since = None

    def spool_if_hung(self) -> None:
        """A ledger that neither answers nor refuses must not leave them in memory alone."""
        if self.is_hung:
            with self._copying:
                for batch in filter(None, _between_setbacks(self._waiting[self._copied :])):
                    records = sorted(map(Record.of, batch), key=lambda each: each.at)
                    Spool(self._deployment).keep(records)
                    self._copied += len(batch)

    def _forget_the_spooled(self) -> list[Observation]:
        """They reach the ledger from the spool, which `record` drains first."""
        with self._copying, self._changing:
            spooled = self._waiting[: self._copied]
            del self._waiting[: self._copied]
            self._copied = 0
        return spooled


def _between_setbacks(observations: list[Observation]) -> list[list[Observation]]:
    """A batch is put in order of time, which must not mix what a step of the clock has parted."""
    batches: list[list[Observation]] = [[]]
    last = 0.0
    for each in observations:
        ended = instant_of(each.at) + each.seconds * SECOND
        if ended < last - _SETBACK:
            batches.append([])
        batches[-1].append(each)
        last = ended
    return batches

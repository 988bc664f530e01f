"""A journal that knows how long its attempt has had to wait for the ledger."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from probes.leases import Lease
from vendorwatch.watch.journal import LedgerJournal


class TimedJournal(LedgerJournal):
    _waited = 0.0
    _waiting_since: float | None = None

    @property
    def seconds_waited(self) -> float:
        since = self._waiting_since
        return self._waited + (time.monotonic() - since if since else 0)

    def write(self, lease: Lease) -> None:
        with self._timed():
            super().write(lease)

    def close(self, lease: Lease) -> None:
        with self._timed():
            super().close(lease)

    def kept(self) -> list[Lease]:
        with self._timed():
            return super().kept()

    @contextmanager
    def _timed(self) -> Iterator[None]:
        self._waiting_since = time.monotonic()
        try:
            yield
        finally:
            self._waited, self._waiting_since = self.seconds_waited, None

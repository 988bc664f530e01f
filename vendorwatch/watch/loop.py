"""The watch: every series ticks on its grid until time is up or a successor takes over."""

import heapq
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta

from probes.leases import CLEANUP_SECONDS
from probes.observation import Observation
from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.alerts.monitoring import alert_on_broken_config
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record
from vendorwatch.instants import SECOND, Instant, millis
from vendorwatch.watch import heartbeat
from vendorwatch.watch.chores import Chore
from vendorwatch.watch.controls import CONTROLS
from vendorwatch.watch.once import control_series, is_overdue
from vendorwatch.watch.reaper import reap
from vendorwatch.watch.recorder import record
from vendorwatch.watch.runner import Runner
from vendorwatch.watch.series import Series, series_of
from vendorwatch.watch.shifts import RESERVE_AHEAD, Shift

_FOREVER = 2**62
_STOP_SECONDS = 5
# A series that missed its last tick starts at once, unless its next one is as near as this.
_SOON = 15 * SECOND


class Watch:
    def __init__(
        self, deployment: Deployment, vendors: list[str] | None = None, vantage: str | None = None
    ) -> None:
        self._deployment = deployment = deployment.seen_from(vantage or deployment.config.vantage)
        self._vendors = vendors
        self._series = series_of(deployment.config, vendors) + control_series(deployment)
        self._shift = Shift(deployment.ledger, deployment.config.vantage)
        self._runner = Runner(deployment, deployment.config.vantage)
        self._ends = _FOREVER
        self._stopped_at: float | None = None
        self._relieved_at: dict[str, Instant] = {}
        self._reserved_until: dict[str, Instant] = {}
        self._unstored: deque[Observation] = deque()
        self._storing = threading.Lock()
        self._stored: deque[Record] = deque()

    def stop(self) -> None:
        """Safe in a signal handler. An attempt that is cut short leaves no observation."""
        self._ends = 0
        self._stopped_at = self._stopped_at or time.monotonic()

    def run(self, length: timedelta | None = None) -> Iterator[list[Record]]:
        """Yields what was stored, about once a second. A slow consumer delays no tick."""
        failures: list[BaseException] = []
        finished = threading.Event()  # a `join` that a signal interrupts cannot be called again

        def keep_watch() -> None:
            try:
                self._keep_watch(length)
            except BaseException as failure:
                failures.append(failure)
            finished.set()

        threading.Thread(target=keep_watch, name="watch").start()
        try:
            while not finished.is_set() or self._stored:
                finished.wait(1)
                yield [self._stored.popleft() for _ in range(len(self._stored))]
        finally:
            self.stop()
            finished.wait()
        if failures:
            raise failures[0]

    def _keep_watch(self, length: timedelta | None) -> None:
        deployment = self._deployment
        begins = self._shift.take_over({each.vendor for each in self._series}, deployment.now())
        self._reserved_until = dict(begins)
        if length:
            self._ends = min(self._ends, max(begins.values(), default=0) + millis(length))
        self._reserve()
        with ExitStack() as stack:
            stack.callback(deliver_alerts, deployment)
            stack.callback(self._runner.await_cleanup)
            stack.callback(self._reserve)  # gives back the ticks that were reserved and not used
            stack.callback(self._store)
            for name, work, every in (
                ("reap sandboxes", lambda: reap(deployment, self._vendors), 60),
                ("deliver alerts", lambda: deliver_alerts(deployment), 1),
                ("send the heartbeat", lambda: heartbeat.beat(deployment), heartbeat.EVERY_SECONDS),
                ("check the config", lambda: alert_on_broken_config(deployment), 60),
                ("store observations", self._store, 0.5),
                ("reserve ticks", self._reserve, RESERVE_AHEAD / SECOND / 3),
            ):
                stack.callback(Chore(name, work, every, deployment.scrubber).stop, CLEANUP_SECONDS)
            self._tick(begins)
            self._ends = 0
            self._finish_attempts()

    def _finish_attempts(self) -> None:
        """After a handover they run to their end. After a stop they get a moment, and no more."""
        while self._runner.is_busy:
            if self._stopped_at and time.monotonic() - self._stopped_at > _STOP_SECONDS:
                self._runner.abandon()
                return
            self._unstored.extend(self._runner.collect(0.5))

    def _tick(self, begins: dict[str, Instant]) -> None:
        clock = self._deployment.now
        queue = [
            (self._first_tick(each, begins[each.vendor]), n) for n, each in enumerate(self._series)
        ]
        heapq.heapify(queue)
        last = clock()
        while self._is_on_duty(now := clock()):
            if now < last - SECOND:  # the clock was set back
                queue = sorted((self._series[n].tick_from(now), n) for _, n in queue)
            last = now
            self._start_due(queue, now)
            wait = (min(queue[0][0] if queue else _FOREVER, self._ends) - clock()) / SECOND
            self._unstored.extend(self._runner.collect(max(0, min(wait, 0.5))))
        self._start_due(queue, now)

    def _start_due(self, queue: list[tuple[Instant, int]], now: Instant) -> None:
        while queue and queue[0][0] <= now:
            tick, number = heapq.heappop(queue)
            series = self._series[number]
            # Every watcher needs to know of its own network, whichever records the controls.
            is_ours = series.vendor == CONTROLS or tick < self._relieved_at.get(
                series.vendor, _FOREVER
            )
            if is_ours and tick < self._ends:
                self._runner.start(series)
                heapq.heappush(queue, (series.tick_from(now + 1), number))

    def _first_tick(self, series: Series, begins: Instant) -> Instant:
        tick = series.tick_from(begins)
        handed_over = begins > self._deployment.now()
        waits_long = tick - begins > _SOON or tick >= self._ends
        # After a handover, a tick that has left no observation is still under way next door.
        if waits_long and not handed_over and is_overdue(self._deployment, series):
            return begins
        return tick

    def _is_on_duty(self, now: Instant) -> bool:
        vendors = self._reserved_until.keys() - {CONTROLS}
        return now < self._ends and any(now < self._relieved_at.get(v, _FOREVER) for v in vendors)

    def _reserve(self) -> None:
        """While the ledger is out of reach the ticks go on: a double does less harm than a gap."""
        now = self._deployment.now()
        until = min(now + RESERVE_AHEAD, max(now, self._ends))
        still_ours = self._shift.reserve(until)
        for vendor, reserved in self._reserved_until.items():
            if vendor in still_ours:
                self._reserved_until[vendor] = until
            else:
                self._relieved_at.setdefault(vendor, reserved)

    def _store(self) -> None:
        """Observations leave the queue only once they are in the ledger."""
        with self._storing:
            batch = [self._unstored[index] for index in range(len(self._unstored))]
            records_controls = CONTROLS not in self._relieved_at
            ours = [each for each in batch if records_controls or each.vendor != CONTROLS]
            self._stored.extend(record(self._deployment, ours))
            for _ in batch:
                self._unstored.popleft()

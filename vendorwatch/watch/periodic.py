"""Work that the watch does beside its ticks, each kind on a thread so that none delays one."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from vendorwatch.alerts.monitoring import alert_on_clock_step
from vendorwatch.clock import NOTE_EVERY_SECONDS
from vendorwatch.config.scrubber import Scrubber
from vendorwatch.deployment import Deployment

_log = logging.getLogger(__name__)


class Periodic:
    """Repeats its work until stopped. A failure is logged once, and the work is tried again."""

    def __init__(
        self, name: str, work: Callable[[], object], every: float, scrubber: Scrubber
    ) -> None:
        self._name = name
        self._work = work
        self._every = every
        self._scrubber = scrubber
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._thread.start()

    def stop(self, patience: float) -> None:
        self._stopping.set()
        self._thread.join(patience)

    def _repeat(self) -> None:
        last_problem = None
        while not self._stopping.is_set():
            try:
                self._work()
                last_problem = None
            except Exception as error:
                problem = self._scrubber.clean(error)
                if problem != last_problem:
                    _log.warning("Could not %s; will keep trying: %s", self._name, problem)
                last_problem = problem
            self._stopping.wait(self._every)


def keep_time(deployment: Deployment) -> Periodic:
    """For a service, which is there to see the clock being set."""
    work = partial(alert_on_clock_step, deployment)
    return Periodic("note the time", work, NOTE_EVERY_SECONDS, deployment.scrubber)

"""A point on the monotonic clock by which a call must end."""

import time

from probes.faults import TimedOut


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._ends = time.monotonic() + seconds

    def overdue_by(self) -> float:
        """Seconds since the deadline; negative while there is time left."""
        return time.monotonic() - self._ends

    def remaining(self) -> float:
        """Seconds left, to pass on as a timeout. Raises `TimedOut` when there are none."""
        left = -self.overdue_by()
        if left <= 0:
            raise self.timed_out()
        return left

    def expire(self) -> None:
        """Brings the deadline forward to now, so that the work which obeys it stops."""
        self._ends = time.monotonic()

    def timed_out(self) -> TimedOut:
        return TimedOut(f"timed out after {round(self.seconds, 2):g} s")

"""Noticing that the wall clock was set, and doubting it until the step has stood for a while.

A clock that jumps forward would close windows, skip reviews and pass deadlines. Nothing tells a
wrong step from a correction except time, and a claim has days to spare.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vendorwatch.deployment import Deployment
from vendorwatch.util.files import write_whole
from vendorwatch.util.instants import CLOCK_SKEW, HOUR, MINUTE, SECOND, Instant

DOUBTED_FOR = HOUR
NOTE_EVERY_SECONDS = 30
_STALE_AFTER = 5 * MINUTE
_LONGEST_READING = 2  # milliseconds; a thread that was held up has measured no step
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

_Work = TypeVar("_Work", bound=Callable[..., Any])


def uptime() -> int:
    """Milliseconds on a clock that cannot be set, and that runs on while the machine sleeps."""
    clock = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
    return time.clock_gettime_ns(clock) // 1_000_000


class SteadyClock:
    """The wall clock as it would read if nobody had set it since this was made."""

    def __init__(self, wall: Callable[[], Instant]) -> None:
        self._wall = wall
        self._reading = threading.Lock()
        self._booted = wall() - uptime()
        self.steps = 0  # their sum, at the last reading; drift is followed and not counted

    def now(self) -> Instant:
        with self._reading:
            before, wall, after = uptime(), self._wall(), uptime()
            if after - before > _LONGEST_READING:
                return self._booted + after - self.steps
            if abs(step := wall - after - self._booted) >= SECOND:
                self.steps += step
            self._booted += step
            return wall - self.steps

    def stepped(self) -> int:
        """By how much the wall clock was set since the last reading."""
        earlier = self.steps
        self.now()
        return self.steps - earlier


class _Note(NamedTuple):
    boot: str
    booted: Instant  # by the clock that is trusted
    written: int  # uptime
    doubted_since: int | None
    step: int = 0  # the one in doubt


def note_path(deployment: Deployment) -> Path:
    return deployment.folders.state / "clock.json"


def doubted_step(deployment: Deployment) -> int:
    """How far the clock is ahead of the one that a running service has noted; else 0."""
    return _step_since(deployment, _read(deployment))


def trusted_now(deployment: Deployment) -> Instant:
    """For a time that is kept, or compared with another machine's."""
    return deployment.now() - doubted_step(deployment)


def needs_a_trusted_clock(
    instead: Callable[..., Any] = lambda *_, **__: None,
) -> Callable[[_Work], _Work]:
    """Marks work that judges by the time. While the clock is in doubt, `instead` is called.

    Both take a deployment first, and `instead` gets only the arguments after it.
    """

    def guard(work: Any) -> Any:
        @wraps(work)
        def guarded(deployment: Deployment, *arguments: Any, **keywords: Any) -> Any:
            if doubted_step(deployment):
                return instead(*arguments, **keywords)
            return work(deployment, *arguments, **keywords)

        return guarded

    return guard


def note_the_time(deployment: Deployment) -> int | None:
    """For a service to call regularly. Returns the uptime at which the present doubt began."""
    now, last = uptime(), _read(deployment)
    note = _Note(_boot(), deployment.now() - now, now, None)
    if last and (step := _step_since(deployment, last)):
        is_another = abs(step - last.step) > CLOCK_SKEW  # which gets an hour of its own
        since = now if is_another else last.doubted_since or now
        if now - since < DOUBTED_FOR:
            note = last._replace(written=now, doubted_since=since, step=step)
    write_whole(note_path(deployment), json.dumps(note._asdict()).encode())
    return note.doubted_since


def _step_since(deployment: Deployment, note: _Note | None) -> int:
    step = deployment.now() - uptime() - note.booted if note else 0
    return step if abs(step) > CLOCK_SKEW else 0


def _read(deployment: Deployment) -> _Note | None:
    with suppress(OSError, ValueError, TypeError):
        note = _Note(**json.loads(note_path(deployment).read_bytes()))
        if note.boot == _boot() and 0 <= uptime() - note.written < _STALE_AFTER:
            return note
    return None


def _boot() -> str:
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""

"""Which machine this is, and a witness process that shows whether it still runs."""

from __future__ import annotations

import hashlib
import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

_BEAT_SECONDS = 0.05
_STILL_SECONDS = 0.3


def fingerprint() -> str:
    """Changes with the boot or the container. Clones of one memory snapshot share it."""
    parts = [os.uname().nodename]
    with suppress(OSError, IndexError):
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text())
        parts.append(str(Path("/proc/self/ns/pid").stat().st_ino))
        parts.append(Path("/proc/1/stat").read_text().rpartition(")")[2].split()[19])  # its start
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]


def in_background(work: Callable[[], object]) -> None:
    """Runs `work` in a process that outlives this command."""
    if os.fork():
        return
    try:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        work()
    finally:
        os._exit(0)


def start_witness(folder: str, seconds: float) -> None:
    """The witness counts in a file, until its time is up or the file is gone."""
    heartbeat = Path(folder, "heartbeat")
    heartbeat.write_bytes(b"0")

    def count() -> None:
        for beat in range(int(seconds / _BEAT_SECONDS)):
            with heartbeat.open("r+") as file:
                file.write(str(beat))
            time.sleep(_BEAT_SECONDS)

    in_background(count)


def witness_stops(folder: str, seconds: float) -> bool:
    """Whether the count stands still, now or within `seconds`."""
    heartbeat = Path(folder, "heartbeat")
    ends = time.monotonic() + seconds
    with suppress(FileNotFoundError):
        while True:
            before = heartbeat.read_bytes()
            time.sleep(_STILL_SECONDS)
            if heartbeat.read_bytes() == before:
                break
            if time.monotonic() > ends:
                return False
    return True

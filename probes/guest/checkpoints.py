"""Numbered checkpoints, each written as a careful program would: write, fsync, rename, fsync."""

from __future__ import annotations

import hashlib
import os
import time
from pathlib import Path
from typing import NamedTuple

CHECKPOINT_BYTES = 4096
UNSYNCED = -1  # the number of the control, which is never synced


class Written(NamedTuple):
    commit_ns: list[int]  # one for each checkpoint acknowledged
    seconds: float  # from the start to the last acknowledgement


def content(folder: str, number: int) -> bytes:
    """Differs for each run and number, and does not compress."""
    label = f"{folder} {number}\n".encode()
    return label + hashlib.shake_128(label).digest(CHECKPOINT_BYTES - len(label))


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def commit(path: Path, data: bytes) -> None:
    draft = path.with_name(path.name + ".new")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def make_folder(folder: str) -> None:
    Path(folder, "checkpoints").mkdir(parents=True, exist_ok=True)
    sync_folder(Path(folder))
    sync_folder(Path())


def write(folder: str, first: int, end: int, seconds: float) -> Written:
    """Commits from `first` until `end` or `seconds`, then leaves the control in the cache."""
    started, times = time.monotonic(), []
    control = _path(folder, UNSYNCED)
    control.unlink(missing_ok=True)  # an earlier one has had time to reach the disk
    for number in range(first, end):
        data, before = content(folder, number), time.perf_counter_ns()
        commit(_path(folder, number), data)
        times.append(time.perf_counter_ns() - before)
        if time.monotonic() - started > seconds:
            break
    elapsed = time.monotonic() - started
    control.write_bytes(content(folder, UNSYNCED))
    return Written(times, elapsed)


def read(folder: str, first: int, end: int, seconds: float) -> list[str | None]:
    """The checksum of each from `first` until `end` or `seconds`; None for one that is missing."""
    ends = time.monotonic() + seconds
    found: list[str | None] = []
    for number in range(first, end):
        try:
            with _path(folder, number).open("rb") as file:
                found.append(checksum(file.read(CHECKPOINT_BYTES + 1)))
        except FileNotFoundError:
            found.append(None)
        if time.monotonic() > ends:
            break
    return found


def count_unexpected(folder: str, acknowledged: int) -> int:
    expected = {_path(folder, number).name for number in range(acknowledged)}
    return sum(path.name not in expected for path in Path(folder, "checkpoints").glob("*"))


def _path(folder: str, number: int) -> Path:
    return Path(folder, "unsynced" if number == UNSYNCED else f"checkpoints/{number:06}")

"""Times appends of 4 KiB: plain, followed by fsync, and with O_DSYNC. Times are nanoseconds."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple

from probes.guest.fio import TURN_BLOCKS, take_turns
from probes.guest.page_cache import is_dirty, is_unallocated, mount_of

BLOCK_BYTES = 4096
_CLEAN_SAMPLES = 30
_TELLING_OPTIONS = {"volatile", "fsync=volatile", "sync", "dax", "dax=always", "data=journal"}


class SyncTimings(NamedTuple):
    write: list[int]
    fsync: list[int]
    dsync: list[int]
    clean_fsync: list[int]  # a second fsync, which has nothing left to write
    fio: dict[int, int]  # by percentile
    file_system: str | None
    options: list[str]
    dirty_before: bool | None
    dirty_after: bool | None
    unallocated_after: bool | None


def measure(name: str, samples: int, seconds: float, with_fio: bool) -> SyncTimings:
    """Takes fewer samples where the disk is too slow to give them all in `seconds`."""
    folder = Path(name)
    folder.mkdir()
    share = seconds / 8
    try:
        with _appending(folder / "cross-check") as file:
            os.write(file, os.urandom(16 * BLOCK_BYTES))
            dirty_before = is_dirty(file)
            os.fsync(file)
            dirty_after, unallocated_after = is_dirty(file), is_unallocated(file)
            clean = _fsyncs(file, _CLEAN_SAMPLES, share, twice=True)
        with _appending(folder / "fsync") as file:
            fsync, fio = _fsyncs_beside_fio(folder, file, samples, share) if with_fio else ([], {})
            fsync += _fsyncs(file, samples - len(fsync), share)
        with _appending(folder / "dsync", os.O_DSYNC) as file:
            dsync = _writes(file, samples, share)
        with _appending(folder / "write") as file:
            write = _writes(file, samples, share)
        file_system, options = mount_of(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    telling = sorted(_TELLING_OPTIONS.intersection(options))
    cross_checks = (dirty_before, dirty_after, unallocated_after)
    return SyncTimings(write, fsync, dsync, clean, fio, file_system, telling, *cross_checks)


@contextmanager
def _appending(path: Path, flags: int = 0) -> Iterator[int]:
    file = os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o600)
    try:
        yield file
    finally:
        os.close(file)


def _blocks(count: int, seconds: float) -> Iterator[bytes]:
    ends = time.monotonic() + seconds
    block = os.urandom(BLOCK_BYTES)
    for _ in range(count):
        yield block
        if time.monotonic() > ends:
            return


def _writes(file: int, count: int, seconds: float) -> list[int]:
    clock, times = time.perf_counter_ns, []
    for block in _blocks(count, seconds):
        started = clock()
        os.write(file, block)
        times.append(clock() - started)
    return times


def _fsyncs_beside_fio(
    folder: Path, file: int, samples: int, seconds: float
) -> tuple[list[int], dict[int, int]]:
    times = _fsyncs(file, TURN_BLOCKS, seconds / 2)
    rest = 0.005 + 2 * TURN_BLOCKS * sorted(times)[len(times) // 2] / 1e9

    def our_turn() -> None:
        times.extend(_fsyncs(file, min(TURN_BLOCKS, samples - len(times)), rest * 0.75))

    return times, take_turns(folder, samples, 2 * seconds, rest, our_turn)


def _fsyncs(file: int, count: int, seconds: float, twice: bool = False) -> list[int]:
    clock, fsync, times = time.perf_counter_ns, os.fsync, []
    for block in _blocks(count, seconds):
        os.write(file, block)
        if twice:
            fsync(file)
        started = clock()
        fsync(file)
        ended = clock()
        times.append(ended - started)
    return times

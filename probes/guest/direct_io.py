"""Reads and writes with O_DIRECT, which the page cache cannot flatter."""

from __future__ import annotations

import errno
import mmap
import os
import random
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple

from probes.guest.page_cache import mount_of

MEBIBYTE = 2**20
_PAGE = 4096
_POOL_MEBIBYTES = 16


class Disk(NamedTuple):
    file_system: str | None
    free_mebibytes: int


class Work(NamedTuple):
    operations: int
    seconds: float


def survey(folder: str) -> Disk:
    Path(folder).mkdir()
    return Disk(mount_of(Path(folder))[0], shutil.disk_usage(folder).free // MEBIBYTE)


def write_in_order(folder: str, size: int, first: int, most: int | None, seconds: float) -> Work:
    """Writes a MiB at a time, from MiB `first`, round and round a file of `size` MiB."""
    pool = _random_memory(_POOL_MEBIBYTES * MEBIBYTE)
    with _direct(folder) as file:
        started, count = time.monotonic(), 0
        while count != most and (not count or time.monotonic() - started < seconds):
            # A different stretch each time, against storage that deduplicates.
            at = random.randrange(0, len(pool) - MEBIBYTE, _PAGE)
            offset = (first + count) % size * MEBIBYTE
            if os.pwrite(file, pool[at : at + MEBIBYTE], offset) < MEBIBYTE:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            count += 1
        os.fsync(file)
        return Work(count, time.monotonic() - started)


def at_random(folder: str, size: int, writing: bool, workers: int, seconds: float) -> Work:
    """4 KiB at a time, in processes, since threads would queue for the interpreter."""
    transfer, pages = os.pwritev if writing else os.preadv, size * MEBIBYTE // _PAGE
    counts = memoryview(mmap.mmap(-1, 8 * workers)).cast("q")
    with _direct(folder) as file:
        started = time.monotonic()
        for worker in range(workers):
            if os.fork() == 0:
                try:
                    page, count = [_random_memory(_PAGE)], 0
                    while time.monotonic() - started < seconds:
                        transfer(file, page, int(random.random() * pages) * _PAGE)
                        count += 1
                    counts[worker] = count
                except OSError as error:
                    counts[worker] = -(error.errno or errno.EINVAL)
                finally:
                    os._exit(0)
        for _ in range(workers):
            os.wait()
        elapsed = time.monotonic() - started
    if min(counts) < 0:
        raise OSError(-min(counts), os.strerror(-min(counts)))
    return Work(sum(counts), elapsed)


def _random_memory(size: int) -> memoryview:
    memory = mmap.mmap(-1, size)  # aligned to a page, as O_DIRECT demands
    memory.write(os.urandom(size))
    return memoryview(memory)


@contextmanager
def _direct(folder: str) -> Iterator[int]:
    try:
        file = os.open(Path(folder, "data"), os.O_RDWR | os.O_CREAT | os.O_DIRECT, 0o600)
    except (AttributeError, OSError) as error:
        if getattr(error, "errno", errno.EINVAL) != errno.EINVAL:
            raise
        raise RuntimeError("this file system has no O_DIRECT") from None
    try:
        yield file
    finally:
        os.close(file)

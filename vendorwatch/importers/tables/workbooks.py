"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import io
import marshal
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from vendorwatch.importers.tables import workbook_process
from vendorwatch.importers.tables.grids import Grid, Progress, Rows
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.formatting import one_line

MAX_UNPACKED_BYTES = 1024 * MEGABYTE
_MAX_MEMORY = 4096 * MEGABYTE
_UNREADABLE = "not a workbook that can be read; is it cut off, or locked by a password?"


def sheets_of(path: Path) -> list[Grid]:
    """What a workbook may cost grows with its size, so a small one is read or refused quickly."""
    size = path.stat().st_size
    _check_unpacked_size(path, min(MAX_UNPACKED_BYTES, 32 * MEGABYTE + 200 * size))
    memory = min(_MAX_MEMORY, 192 * MEGABYTE + 100 * size)
    seconds, rows = 10 + 20 * size // MEGABYTE, 10_000 + size
    command = [sys.executable, "-P", workbook_process.__file__, path, memory, seconds, rows]
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    sheets = _sheets_in(done.stdout)
    if done.returncode < 0 or done.returncode == workbook_process.TOO_LARGE:
        sheet = f", sheet {one_line(sheets[-1][0])}" if sheets else ""
        raise InputError(
            f"{path}{sheet}: spans more cells than a file of its size may, within "
            f"{memory // MEGABYTE} MB and {seconds} s; delete any stray cell far from the table, "
            "or save the table alone as CSV"
        )
    if done.returncode:
        raise InputError(f"{path}: {_UNREADABLE}")
    return [Grid("workbook", partial(_rows, parts), name, "row") for name, parts in sheets if parts]


def _check_unpacked_size(path: Path, limit: int) -> None:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return
        try:
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise InputError(f"{path}: {_UNREADABLE}") from None
    if unpacked > limit:
        raise InputError(
            f"{path}: unpacks to more than the limit of {limit // MEGABYTE} MB for a file of its "
            "size; save the table as CSV"
        )


def _sheets_in(output: bytes) -> list[tuple[str, list[bytes]]]:
    sheets: list[tuple[str, list[bytes]]] = []
    stream = io.BytesIO(output)
    with suppress(EOFError):
        while True:
            if isinstance(part := marshal.load(stream), str):
                sheets.append((part, []))
            else:
                sheets[-1][1].append(part)
    return sheets


def _rows(batches: list[bytes], progress: Progress) -> Rows:
    for number, batch in enumerate(batches):
        progress("Reading", number / len(batches))
        yield from marshal.loads(zlib.decompress(batch))

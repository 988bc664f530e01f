"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import zipfile
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from vendorwatch.importers.tables.grids import Grid, Progress, Rows
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE

MAX_UNPACKED_BYTES = 1024 * MEGABYTE


def sheets_of(path: Path) -> list[Grid]:
    try:
        with path.open("rb") as file:
            if file.read(2) == b"PK":
                _check_unpacked_size(path)
            file.seek(0)
            workbook = CalamineWorkbook.from_filelike(file)
        sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names]
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            f"{path}: not a workbook that can be read; is it cut off, or locked by a password?"
        ) from None
    return [Grid("workbook", partial(_rows, e), e.name, "row") for e in sheets if e.height]


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise InputError(f"{path}: unpacks to more than the limit of {limit} MB")


def _rows(sheet: CalamineSheet, progress: Progress) -> Rows:
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [cell if type(cell) is str else _text(cell) for cell in cells]
        if not number % 20_000:
            progress("Reading", number / sheet.height)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # all that a spreadsheet shows
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():.3f}s"
    if isinstance(cell, date) and not isinstance(cell, datetime):
        return f"{cell} 00:00:00"  # the library gives midnight as a bare date
    return str(cell)

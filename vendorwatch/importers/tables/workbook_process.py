"""A program that turns a workbook into text, within limits that it sets itself.

A few bytes can describe a billion cells, and the library allocates them all or aborts. So it runs
in a process of its own. The output is a series of marshalled values: a sheet's name, and then its
rows in compressed batches.
"""

import marshal
import resource
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

TOO_LARGE = 3  # an exit status
_CELLS_A_BATCH = 20_000


def _parts(path: Path, most_rows: int) -> Iterator[str | bytes]:
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        yield name
        sheet, batch = workbook.get_sheet_by_name(name), []
        for number, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            if cells.count("") == len(cells):
                continue
            if (most_rows := most_rows - 1) < 0:
                raise MemoryError
            batch.append((number, [cell if type(cell) is str else _text(cell) for cell in cells]))
            if len(batch) * len(cells) >= _CELLS_A_BATCH:
                yield zlib.compress(marshal.dumps(batch), 1)
                batch.clear()
        if batch:
            yield zlib.compress(marshal.dumps(batch), 1)
        del sheet


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # all that a spreadsheet shows
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():.3f}s"
    if isinstance(cell, date) and not isinstance(cell, datetime):
        return f"{cell} 00:00:00"  # the library gives midnight as a bare date
    return str(cell)


def _main(path: Path, memory: int, seconds: int, most_rows: int) -> None:
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (limit, limit))
    try:
        for part in _parts(path, most_rows):
            marshal.dump(part, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except MemoryError:
        sys.exit(TOO_LARGE)
    except CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else 1)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *map(int, sys.argv[2:]))

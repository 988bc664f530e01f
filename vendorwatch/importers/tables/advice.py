"""What a file's first rows show of it, for telling the user why it is refused and what to do."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC

from vendorwatch.util.formatting import one_line
from vendorwatch.util.instants import Instant
from vendorwatch.util.time_parsing import DateOrder, TimeReader, date_order_shown_by

FIRST_ROWS = 30
_DATE_OR_EPOCH = re.compile(r"\d:\d\d|^1\d{9}")


def assignment(left: str, right: str) -> str:
    """An option's value, as it is typed in a shell."""
    return shlex.quote(f"{left}={right}")


def time_in(cell: str, order: DateOrder | None = None) -> Instant | None:
    """Good enough to tell a column of times, and to compare two."""
    with suppress(ValueError, OverflowError):
        if len(cell) < 100 and _DATE_OR_EPOCH.search(cell):
            order = order or date_order_shown_by([cell]) or DateOrder.DAY_FIRST
            return TimeReader(UTC, order).read(cell.strip())
    return None


def advice_on_a_header(rows: Sequence[Sequence[str]]) -> str:
    """For the first rows of a file in which no row has the titles that are needed."""
    widest = max(range(len(rows[:3])), key=lambda number: len(rows[number]), default=None)
    naming = "Name other columns with --column ROLE=TITLE"
    if widest is None or len(rows[widest]) < 2:
        return naming
    header, body = rows[widest], rows[widest + 1 :]
    if any(map(time_in, header)):
        return "The file begins with data; add a first line that gives each column its role"
    listed = f"has {one_line(', '.join(header), 200)}"
    if any(cell.startswith("[") and time_in(_first_in(cell)) for row in body for cell in row):
        return (
            f"The file {listed}, with its times in a list of their own. Write one row for each "
            "time, joining the lists by time and not by position, with 0 for a count left out"
        )
    if stretches := advice_on_stretches(header, body):
        return f"The file {listed}. Of those, {stretches}"
    return f"{naming}; the file {listed}"


def _first_in(listed: str) -> str:
    return listed[:100].partition(",")[0].strip("[]'\"")


def advice_on_stretches(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    """If each row has two times, of which the same one is always the later."""
    order = date_order_shown_by(cell[:100] for cells in rows for cell in cells)
    times = [[time_in(cell, order) for cell in cells[: len(header)]] for cells in rows]
    timed = sorted({index for row in times for index, at in enumerate(row) if at})
    if len(timed) < 2:
        return None
    titles = [one_line(header[index], 100) for index in timed]
    start, end = "TITLE", "TITLE"
    if len(timed) == 2:
        pairs = ([row[index] for index in timed] for row in times if len(row) > timed[1])
        signs = {first < second for first, second in pairs if first and second and first != second}
        if len(signs) != 1:
            return None
        start, end = titles if signs.pop() else reversed(titles)
    return (
        f"{' and '.join(map(repr, titles[:4]))} hold times; if a row lasts from one to the other, "
        f"add --column {assignment('start', start)} --column {assignment('end', end)}"
    )

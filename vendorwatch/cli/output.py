"""Printing. Every string is shown as it is, never read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vendorwatch.util.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    word: colour
    for colour, words in {
        "green": "ok passed holds met paid filed sent",
        "red": "failed lost breached problem expired denied uncertain refused",
        "yellow": "unknown inconclusive warning draft held disputed pending",
    }.items()
    for word in words.split()
}


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        cells = ("–" if cell is None else str(cell) for cell in row)
        table.add_row(*(Text(cell, style=_COLOURS.get(cell, "")) for cell in cells))
    if table.row_count:
        # In a pipe, a row stays on one line.
        Console(width=None if sys.stdout.isatty() else 10_000).print(table)
    elif empty:
        print(empty)


def progress_bars() -> "Progress":
    """On standard error, and only where that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    hidden = not sys.stderr.isatty()
    return Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), disable=hidden)


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def warn(message: str) -> None:
    print(message, file=sys.stderr)

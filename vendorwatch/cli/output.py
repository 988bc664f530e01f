"""Printing, progress bars and output files. Every string is shown as it is, never as markup."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vendorwatch.util.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    word: colour
    for colour, words in {
        "green": "ok passed holds met paid filed sent shown",
        "red": "failed lost breached problem expired denied uncertain refused",
        "yellow": "unknown inconclusive warning draft held disputed pending missing",
    }.items()
    for word in words.split()
}


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_result(as_json: bool, value: object, words: str) -> None:
    """The value for a program, or the words for a person."""
    if as_json:
        print_json(value)
    else:
        print(words)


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
    """Bars that stay when the work is done, each with the time that it took."""
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    return _progress(*columns, TimeElapsedColumn())


@contextmanager
def progress_bar(first_stage: str) -> Iterator[Callable[[str, float], None]]:
    """One bar that goes when the work is done. Yields what takes the stage and the share done."""
    with _progress(transient=True) as bar:
        task = bar.add_task(first_stage, total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


def _progress(*columns: Any, transient: bool = False) -> "Progress":
    """On standard error, and only where that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    hidden = not sys.stderr.isatty()
    return Progress(*columns, console=Console(stderr=True), transient=transient, disable=hidden)


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def warn(message: str) -> None:
    print(message, file=sys.stderr)

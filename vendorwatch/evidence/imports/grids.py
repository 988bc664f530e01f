"""A file as rows of text, whether it is delimited text, a workbook, JSON or JSON Lines."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from vendorwatch.errors import InputError
from vendorwatch.files import MEGABYTE, TextFile, is_web_page

MAX_FILE_BYTES = 4096 * MEGABYTE
_DELIMITERS = ",;\t|"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_END = "\x1aend of file\x1a"

Rows = Iterator[tuple[int, list[str]]]
Progress = Callable[[str, float], None]  # a stage, and the share of it that is done


def quietly(stage: str, share: float) -> None:
    pass


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows. It can be read any number of times."""

    format: str
    rows: Callable[[Progress], Rows]
    part: str | None = None  # the sheet, or the key of a JSON list
    unit: str = "line"  # what the rows' numbers count
    delimiter: str | None = None
    unended: Sequence[int] = ()  # the cells in each of the last lines, if no line end follows them


def grids_of(path: Path) -> list[Grid]:
    file = TextFile(path, MAX_FILE_BYTES)
    if file.first_bytes.startswith(_WORKBOOK_MARKS):
        from vendorwatch.evidence.imports.workbooks import sheets_of

        return sheets_of(path)
    head = file.head.lstrip()
    if not head:
        raise InputError(f"{path}: the file is empty")
    if is_web_page(head):
        raise InputError(f"{path}: found no header; this is a web page, perhaps an error page")
    if re.match(r'(```\w*\s*|//.*\s*)*(\{\s*["}]|\[\s*[\[\]{])', head):
        from vendorwatch.evidence.imports.json_records import lists_of

        return lists_of(file)
    tail = re.split(r"\r\n|[\r\n]", file.tail)[-20:]
    # Quotes can hide delimiters and line ends. A last line without a time may be a total.
    unended = tail if '"' not in "".join(tail) and re.match(r"\d|.*\d{4}-\d", tail[-1]) else []
    return [
        Grid(
            "TSV" if delimiter == "\t" else "CSV",
            partial(_delimited, file, delimiter),
            delimiter=delimiter,
            unended=[line.count(delimiter) + 1 for line in unended],
        )
        for delimiter in _DELIMITERS
    ]


def _delimited(file: TextFile, delimiter: str, progress: Progress) -> Rows:
    with file.open() as text:
        # A quote that never closes swallows all that follows it, and so this mark too.
        reader = csv.reader(chain(text, [_END]), delimiter=delimiter, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith(_END):
                    if cells != [_END]:
                        raise csv.Error("a quote is never closed; is the file cut off?")
                    return
                yield line, cells
                line = reader.line_num + 1
                if not line % 20_000:
                    progress("Reading", file.share_read(text))
        except csv.Error as error:
            raise InputError(f"{file.path}, line {line}: {error}") from None

"""Delimited text, such as CSV, as rows."""

import csv
import re
from functools import partial
from itertools import chain

from vendorwatch.importers.tables.grids import Grid, Progress, Rows
from vendorwatch.util.errors import InputError
from vendorwatch.util.text_files import TextFile

_DELIMITERS = ",;\t|"
_END = "\x1aend of file\x1a"


class BrokenQuoting(InputError):
    pass


def tables_of(file: TextFile) -> list[Grid]:
    """One for each delimiter that the file may have."""
    tail = re.split(r"\r\n|[\r\n]", file.tail)[-20:]
    # Quotes can hide delimiters and line ends. A last line without a time may be a total.
    unended = tail if '"' not in "".join(tail) and re.match(r"\d|.*\d{4}-\d", tail[-1]) else []

    def grid(delimiter: str) -> Grid:
        name, rows = "TSV" if delimiter == "\t" else "CSV", partial(_delimited, file, delimiter)
        widths = [line.count(delimiter) + 1 for line in unended]
        return Grid(name, rows, delimiter=delimiter, unended=widths)

    return list(map(grid, _DELIMITERS))


def _delimited(file: TextFile, delimiter: str, progress: Progress) -> Rows:
    with file.open() as text:
        # A quote that never closes swallows all that follows it, and so this mark too.
        lines = chain(file.lines(text), [_END])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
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
            raise BrokenQuoting(f"{file.path}, line {line}: {error}") from None

"""Finding the table in a delimited text file, and its columns by their usual names."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from vendorwatch.errors import InputError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_NAMES = {
    "time": "time timestamp datetime checkedat checktime at ts when",
    "date": "date day",
    "status": "status state result outcome up isup success ok statuscode httpstatus",
    "start": "start starts started startedat starttime startdate begin began from",
    "end": "end ends ended endedat endtime enddate resolved resolvedat to until",
    "cause": "cause reason error message description note notes title",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
SHAPES = {"outages": {"start", "end"}, "checks": {"time", "status"}}


@dataclass(frozen=True)
class Table:
    place: str
    shape: str
    says_utc: bool  # a heading such as "Time (UTC)"
    rows: list[tuple[int, dict[str, str]]]  # the line, and its cells by role

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.place}, line {line}: {message}")


def read_table(text: str, place: str) -> Table:
    for delimiter in _DELIMITERS:
        for line, heading in _possible_headings(text, delimiter):
            roles = _roles(heading)
            if shape := next((name for name, need in SHAPES.items() if need <= {*roles}), None):
                columns = _columns(heading, roles, SHAPES[shape], f"{place}, line {line}")
                rows = _rows(_lines(text, delimiter, place), line, heading, columns, place)
                timed = [heading[columns[role]] for role in SHAPES[shape] - {"status"}]
                return Table(place, shape, all(map(_mentions_utc, timed)), list(rows))
    raise InputError(
        f"{place}: found no header in the first {_HEADER_WITHIN_LINES} lines; expected the "
        "columns time and status (checks), or start and end (outages)"
    )


def _possible_headings(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from islice(_lines(text[:100_000], delimiter, ""), _HEADER_WITHIN_LINES)
    except InputError:
        return  # the wrong delimiter can make quoting look broken


def _lines(text: str, delimiter: str, place: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{place}, line {reader.line_num}: {error}") from None


def _mentions_utc(title: str) -> bool:
    return bool(re.search(r"(?<![a-z])(utc|gmt)(?![a-z]|\s*[+-])", title.lower()))


def _roles(heading: list[str]) -> list[str | None]:
    roles = [_ROLES.get(re.sub(r"\(.*\)|utc|gmt|[\W_]", "", title.lower())) for title in heading]
    return roles if "time" in roles else ["time" if role == "date" else role for role in roles]


def _columns(
    heading: list[str], roles: list[str | None], needed: set[str], place: str
) -> dict[str, int]:
    for role in needed:
        rivals = [repr(title) for title, its in zip(heading, roles, strict=True) if its == role]
        if len(rivals) > 1:
            raise InputError(
                f"{place}: {' and '.join(rivals)} could each be the {role}; rename one"
            )
    return {role: roles.index(role) for role in (*needed, "date", "cause") if role in roles}


def _rows(
    lines: Iterator[tuple[int, list[str]]],
    heading_line: int,
    heading: list[str],
    columns: dict[str, int],
    place: str,
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in lines:
        if line <= heading_line or not any(cells) or cells == heading or cells[0].startswith("# "):
            continue
        if any(cells[len(heading) :]):
            raise InputError(f"{place}, line {line}: more cells than the header has")
        row = {role: cells[at] if at < len(cells) else "" for role, at in columns.items()}
        day = row.pop("date", "")
        for role in ("time", "start", "end"):
            if day and re.match(r"\d\d?:\d\d", row.get(role, "")):
                row[role] = f"{day} {row[role]}"
        yield line, row

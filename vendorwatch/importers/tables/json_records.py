"""JSON and JSON Lines as rows of text, read as a stream. The keys are the header."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, Any

import ijson

from vendorwatch.importers.tables.grids import Grid, Progress, Rows
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.json_shapes import parse_json
from vendorwatch.util.text_files import TextFile, read_text

OUTER = "outer."  # begins the keys that a record takes from the one in which its list lies
_LATER_KEYS = "keys that only later records have"
_KEYS_WITHIN_RECORDS = 2000
_LISTS_WITHIN_TOKENS = 20_000
_SMALL_FILE_BYTES = 16 * MEGABYTE
_PYTHONS_NAN = re.compile(r"(?<![\w\"])NaN(?=\s*[,}\]]|\s*$)")
_NOT_DATA = ("```", "//")

_Records = Callable[[TextFile, IO[str]], Iterator[tuple[int, Any]]]


def lists_of(file: TextFile) -> list[Grid]:
    if not file.tail.rstrip().endswith(("]", "}", "```")):
        raise InputError(f"{file.path}: the JSON stops short at its end; is the file cut off?")
    if _is_json_lines(file.head):
        return [Grid("JSON Lines", partial(_rows, file, _lines))]
    with file.open() as text, _as_bytes(file, text) as stream:
        tokens = islice(ijson.parse(stream), _LISTS_WITHIN_TOKENS)
        paths = [path for path, token, _ in tokens if token in ("start_map", "start_array")]
    return [
        Grid("JSON", partial(_rows, file, partial(_items, path)), path[:-5] or None, "record")
        for path in dict.fromkeys(paths)
        if path.split(".")[-1] == "item" and path.split(".").count("item") == 1
    ]


def _is_json_lines(head: str) -> bool:
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith(_NOT_DATA)]
    with suppress(ValueError, RecursionError):
        first = json.loads(lines[0])
        return isinstance(first, dict) and (
            len(lines) > 1 or not any(isinstance(value, list) for value in first.values())
        )
    return False


def _lines(file: TextFile, text: IO[str]) -> Iterator[tuple[int, Any]]:
    decode = json.JSONDecoder().decode
    for number, line in enumerate(text, 1):
        try:
            yield number, decode(line)
        except (ValueError, RecursionError):
            if line.strip() and not line.startswith(_NOT_DATA):
                raise InputError(f"{file.path}, line {number}: not JSON") from None


def _items(path: str, file: TextFile, text: IO[str]) -> Iterator[tuple[int, Any]]:
    with _as_bytes(file, text) as stream:
        yield from enumerate(ijson.items(stream, path, use_float=True), 1)


@contextmanager
def _as_bytes(file: TextFile, text: IO[str]) -> Iterator[Any]:
    def read(size: int) -> bytes:
        chunk = text.read(size)
        chunk += text.read(3 * chunk.endswith(("N", "Na")))
        return _PYTHONS_NAN.sub("null", chunk).encode() if "NaN" in chunk else chunk.encode()

    try:
        yield SimpleNamespace(read=read)
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0]
        if file.size <= _SMALL_FILE_BYTES:
            whole = read_text(file.path, _SMALL_FILE_BYTES, file.encoding)
            parse_json(whole, file.path)  # it names the line
        raise InputError(f"{file.path}: not JSON, or cut off ({cause})") from None


def _rows(file: TextFile, records_in: _Records, progress: Progress) -> Rows:
    with file.open() as text:
        records = records_in(file, text)
        first = list(islice(records, _KEYS_WITHIN_RECORDS))
        objects = [record for _, record in first if isinstance(record, dict)]
        keys = list(dict.fromkeys(key for record in objects for key in _flat(record)))
        nested = any("." in key for key in keys)
        known, has_more = set(keys), bool(keys) and len(first) == _KEYS_WITHIN_RECORDS
        if keys:
            yield 0, [*keys, _LATER_KEYS] if has_more else keys
        for number, record in chain(first, records):
            later = None
            if isinstance(record, dict):
                flat = _flat(record) if nested else record
                values, later = map(flat.get, keys), not known.issuperset(flat)
            else:
                values = record if isinstance(record, list) else [record]  # type: ignore[assignment]
            cells = [v if type(v) is str else "" if v is None else str(v) for v in values]
            yield number, [*cells, "some"] if later and has_more else cells
            if not number % 20_000:
                progress("Reading", file.share_read(text))


def _flat(record: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    """Names what lies in an inner object `outer.inner`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            flat |= {f"{key}.{inner}": each for inner, each in _flat(value, depth - 1).items()}
        else:
            flat[key] = value
    return flat

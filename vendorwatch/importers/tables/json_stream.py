"""A JSON file of any size, as a stream that a parser can read in bounded memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import ijson

from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.json_nesting import MAX_DEPTH, Nesting
from vendorwatch.util.json_shapes import parse_json
from vendorwatch.util.text_files import TextFile, read_text

_SMALL_FILE_BYTES = 16 * MEGABYTE
_MAX_RECORD_BYTES = 8 * MEGABYTE
_PYTHONS_NAN = re.compile(r"(?<![\w\"])NaN(?=\s*[,}\]]|\s*$)")
# The parser copies all the keys above a value into its path, for each value in a piece.
_PIECE = 8192
_MAX_KEY_BYTES = 500
_LONG_KEY = re.compile(rb'":(?<=[^"]{%d}":)' % (_MAX_KEY_BYTES + 1))


class JsonStream:
    def __init__(self, file: TextFile, text: IO[str]) -> None:
        self._file, self._text = file, text
        self._nesting = Nesting(file.path)
        self._before = b""
        self._record_depth = MAX_DEPTH + 1
        self._record_bytes = 0

    def tokens(self) -> Iterator[tuple[str, str, Any]]:
        """Each with its path before it and its value after it."""
        with self._explaining():
            yield from ijson.parse(self, buf_size=_PIECE, use_float=True)

    def items(self, path: str) -> Iterator[Any]:
        self._record_depth = path.count(".") + 2
        with self._explaining():
            yield from ijson.items(self, path, use_float=True, buf_size=_PIECE)

    def read(self, size: int) -> bytes:
        chunk = self._text.read(size)
        chunk += self._text.read(3 * chunk.endswith(("N", "Na")))
        piece = (_PYTHONS_NAN.sub("null", chunk) if "NaN" in chunk else chunk).encode()
        is_within_a_record = self._nesting.feed(piece) >= self._record_depth
        self._record_bytes = self._record_bytes + len(piece) if is_within_a_record else 0
        if self._record_bytes > _MAX_RECORD_BYTES:
            limit = _MAX_RECORD_BYTES // MEGABYTE
            raise InputError(f"{self._file.path}: a record is larger than the limit of {limit} MB")
        if _LONG_KEY.search(self._before + piece):
            raise InputError(f"{self._file.path}: a key is longer than {_MAX_KEY_BYTES} bytes")
        self._before = (self._before + piece)[-_MAX_KEY_BYTES - 2 :]
        return piece

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        file = self._file
        try:
            yield
        except ijson.JSONError as error:
            cause = str(error).partition("\n")[0]
            if file.size <= _SMALL_FILE_BYTES:
                whole = read_text(file.path, _SMALL_FILE_BYTES, file.encoding)
                parse_json(whole, file.path)  # it names the line
            raise InputError(f"{file.path}: not JSON, or cut off ({cause})") from None

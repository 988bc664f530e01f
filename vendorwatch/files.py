"""Reading a user's text file in whatever encoding it was saved, and locking a file."""

import codecs
import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vendorwatch.errors import InputError

MEGABYTE = 1024 * 1024


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        too_large = path.stat().st_size > limit
        with path.open("rb") as file:
            content = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_large or len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
    return content


def decode(content: bytes, place: object) -> str:
    for encoding in _likely_encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError(f"{place}: not a text file")


def _likely_encodings(content: bytes) -> tuple[str, ...]:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if content[1:4:2] == b"\0\0":
        return ("utf-16-le",)
    if content[0:4:2] == b"\0\0":
        return ("utf-16-be",)
    return ("utf-8-sig", "cp1252")


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path)


@contextmanager
def exclusively(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Holds a lock that ends with its process, and says whether it was had."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        except BlockingIOError:
            held = False
        yield held

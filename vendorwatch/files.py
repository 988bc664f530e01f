"""Reading a user's text file in whatever encoding it was saved, writing one, and locking one."""

import codecs
import fcntl
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from vendorwatch.errors import InputError

MEGABYTE = 1024 * 1024
_SAMPLE_BYTES = 64 * 1024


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


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# What is not UTF-8 was most likely saved on Windows. Deciding byte by byte lets a file be streamed.
_OR_WINDOWS = "vendorwatch-cp1252"
codecs.register_error(_OR_WINDOWS, _as_windows_text)


def _encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[1:4:2] == b"\0\0":
        return "utf-16-le"
    if start[0:4:2] == b"\0\0":
        return "utf-16-be"
    return "utf-8-sig"


def _is_text(text: str) -> bool:
    """A stray control character does not make a file binary."""
    return (
        len(re.findall("[\0-\b\x0e-\x1a]", text[:_SAMPLE_BYTES])) <= len(text[:_SAMPLE_BYTES]) // 50
    )


def decode(content: bytes, place: object) -> str:
    text = content.decode(_encoding_of(content), _OR_WINDOWS)
    if not _is_text(text):
        raise InputError(f"{place}: not a text file")
    return text.lstrip("\ufeff")


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), path)


def is_web_page(text: str) -> bool:
    start = r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|title|h1)\b"
    return bool(re.match(start, text[:2000], re.IGNORECASE | re.DOTALL))


def parse_json(text: str, place: object) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut = "; is it cut off?" if not text.rstrip().endswith(("]", "}")) else ""
        raise InputError(f"{place}, line {error.lineno}: not JSON ({error.msg}){cut}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{place}: the JSON is nested too deeply, or has a huge number") from None


class TextFile:
    """A text file that may be too large to hold in memory."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path = path
        try:
            if path.exists() and not path.is_file() and not path.is_dir():
                raise InputError(f"{path}: not a regular file; save it to one first")
            self.size = path.stat().st_size
            with path.open("rb") as file:
                self.first_bytes = file.read(_SAMPLE_BYTES)
                file.seek(max(0, self.size - _SAMPLE_BYTES) // 4 * 4)
                last_bytes = file.read(2 * _SAMPLE_BYTES)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        if self.size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
        self._encoding = _encoding_of(self.first_bytes)
        self._head = self.first_bytes.decode(self._encoding, _OR_WINDOWS)
        self.is_text = _is_text(self._head)
        # The first bytes may give the byte order.
        start = self.first_bytes[:4] if self.size > _SAMPLE_BYTES else b""
        self.tail = (start + last_bytes).decode(self._encoding, _OR_WINDOWS)

    @property
    def head(self) -> str:
        if not self.is_text:
            packed = self.first_bytes.startswith((b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"(\xb5/\xfd"))
            raise InputError(f"{self.path}: not a text file{'; unpack it first' * packed}")
        return self._head

    def open(self) -> IO[str]:
        return self.path.open(encoding=self._encoding, errors=_OR_WINDOWS, newline="")

    def share_read(self, opened: IO[str]) -> float:
        return os.lseek(opened.fileno(), 0, os.SEEK_CUR) / self.size


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return 1 + sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(MEGABYTE), b""))


def write_whole(path: Path, content: bytes) -> None:
    """A full disk or a power cut leaves the old content or the new, and never a part."""
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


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

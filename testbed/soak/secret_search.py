"""Finding a secret, however it was encoded or packed."""

import base64
import gzip
import io
import lzma
import zipfile
import zlib
from contextlib import suppress

from pypdf import PdfReader


def spellings(secret):
    """As it is, and in base64 at each of the three positions that it can have there."""
    yield secret.encode()
    for shift in range(3):
        yield base64.b64encode(bytes(shift) + secret.encode())[4:-4]


def layers(content):
    """The content, and whatever is packed in it."""
    yield content
    if content.startswith(b"%PDF"):
        yield " ".join(
            page.extract_text() for page in PdfReader(io.BytesIO(content)).pages
        ).encode()
    elif content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from layers(archive.read(name))
    for start, unpack in ((b"\xfd7zXZ", lzma), (b"\x1f\x8b", gzip), (b"\x78", zlib)):
        if content.startswith(start):
            with suppress(zlib.error):  # its mark is also a letter
                yield from layers(unpack.decompress(content))

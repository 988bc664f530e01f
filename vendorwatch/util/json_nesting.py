"""A limit on how deep JSON may be nested, checked before a parser spends memory on it."""

import re
from array import array
from itertools import accumulate

from vendorwatch.util.errors import InputError

MAX_DEPTH = 200
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_PIECE = 64 * 1024


class Nesting:
    """Fed one document's UTF-8, in pieces that may end anywhere."""

    def __init__(self, place: object) -> None:
        self._place = place
        self._depth = 0
        self._unfinished = b""  # an open quote, and an escape that was cut in two

    def feed(self, piece: bytes) -> int:
        """Returns the least depth in the piece."""
        unescaped = _ESCAPE.sub(b"", self._unfinished + piece)
        parts = unescaped.translate(_STEPS, _NO_STRUCTURE).replace(b'""', b"").split(b'"')
        self._unfinished = b'"' * (len(parts) % 2 == 0) + b"\\" * unescaped.endswith(b"\\")
        depths = list(accumulate(array("b", b"".join(parts[::2])), initial=self._depth))
        if max(depths) > MAX_DEPTH:
            raise InputError(
                f"{self._place}: the JSON is nested too deeply; the limit is {MAX_DEPTH} levels"
            )
        self._depth = max(0, depths[-1])
        return min(depths)


def refuse_deep_nesting(document: str | bytes, place: object) -> None:
    nesting = Nesting(place)
    for start in range(0, len(document), _PIECE):
        piece = document[start : start + _PIECE]
        nesting.feed(piece.encode(errors="replace") if isinstance(piece, str) else piece)

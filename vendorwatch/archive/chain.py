"""Reading the chain of manifests, and telling which of them were set aside."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from vendorwatch.archive import format as layout
from vendorwatch.evidence.archive_stores import Store
from vendorwatch.util.errors import InputError
from vendorwatch.util.hashing import sha256

Manifest = dict[str, Any]
# The first of the manifests, up to the one with this key, that another ledger wrote.
SETS_ASIDE = "sets_aside_from"
_WIDEST_GAP = 100  # in manifests; a wider one passes for the archive's end


def read_chain(store: Store, after: str | None = None) -> Iterator[tuple[str, Manifest]]:
    """Each manifest with its text: all of them, or those that follow the one with that text."""
    previous = sha256(after.encode()) if after else None
    for number in count(json.loads(after)["number"] + 1 if after else 1):
        key = layout.manifest_key(number)
        body = store.get(key)
        if body is None:
            if any(store.get(layout.manifest_key(number + n)) for n in range(1, _WIDEST_GAP + 1)):
                raise InputError(f"the archive's {key} is missing")
            return
        try:
            manifest = json.loads(body)
            is_newer = manifest["format"] > layout.MENDING_FORMAT
            is_chained = manifest["previous"] == previous
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"the archive's {key} is not a manifest") from None
        if is_newer:
            raise InputError("the archive was written by a newer vendorwatch; upgrade this one")
        if not is_chained:
            raise InputError(f"the archive's {key} does not follow from the manifest before it")
        previous = sha256(body)
        yield body.decode(), manifest


def standing(manifests: Iterable[Manifest]) -> list[Manifest]:
    """Those that the last one's ledger has written or restored. Give them in order."""
    kept, below = list[Manifest](), None
    for each in reversed(list(manifests)):
        if below is None or each["number"] < below:
            kept.append(each)
            below = each.get(SETS_ASIDE, below)
    return kept[::-1]


def content_of(store: Store, part: dict[str, Any]) -> bytes:
    content = store.get(part["key"])
    if content is None or sha256(content) != part["sha256"]:
        raise InputError(f"the archive's {part['key']} is missing or altered")
    return content

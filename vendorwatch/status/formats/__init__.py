"""The formats of status pages. Each reader returns None for a document that is not its own."""

import re
import zlib
from collections.abc import Callable
from typing import Any

from vendorwatch.status.formats import aws, better_stack, google, incident_io, instatus, statuspage
from vendorwatch.status.formats.syndication import Channel, parse_channel
from vendorwatch.status.formats.update_log import read_update_logs
from vendorwatch.status.incidents import Feed
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.json_shapes import parse_json
from vendorwatch.util.text_files import decode, is_web_page

MAX_FEED_BYTES = 20 * MEGABYTE
# Raise it when the readers learn to keep more, so that a page is read again though it is unchanged.
READERS_VERSION = 2

_JSON_READERS: tuple[Callable[[Any, object], Feed | None], ...] = (
    better_stack.read_index,
    incident_io.read_page_data,
    instatus.read_summary,
    instatus.read_page_data,
    statuspage.read_json,
    aws.read_events,
    aws.read_former_data,
    google.read_incidents,
)
_XML_READERS: tuple[Callable[[Channel], Feed | None], ...] = (
    aws.read_channel,
    google.read_channel,
    read_update_logs,
    incident_io.read_channel,
)


def parse_feed(content: bytes, place: object, encoding: str | None = None) -> Feed:
    text = decode(_unpacked(content, place), place, encoding).strip()
    if not text:
        raise InputError(f"{place}: the file is empty")
    if is_web_page(text):
        raise InputError(
            f"{place}: a web page, perhaps an error page, and not a feed; "
            "given a status page's `url`, `vendorwatch status sync` finds its feed"
        )
    try:
        feed = _from_xml(text, place) if text.startswith("<") else _from_json(text, place)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place}: {error}") from None
    if feed is None:
        raise InputError(
            f"{place}: not a Statuspage feed, nor one of incident.io, Better Stack (index.json), "
            "Instatus, Google Cloud or AWS Health"
        )
    return feed


def _from_xml(text: str, place: object) -> Feed | None:
    channel = parse_channel(text, place)
    feed = next(filter(None, (read(channel) for read in _XML_READERS)), None)
    if not (feed or channel.entries) and re.search("status|health", channel.title, re.I):
        return Feed("Atom or RSS", [])
    return feed


def _from_json(text: str, place: object) -> Feed | None:
    document = parse_json(text, place)
    return next(filter(None, (read(document, place) for read in _JSON_READERS)), None)


def _unpacked(content: bytes, place: object) -> bytes:
    """AWS serves its history gzipped, so that is how it gets saved."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacker = zlib.decompressobj(wbits=31)
    try:
        unpacked = unpacker.decompress(content, MAX_FEED_BYTES)
    except zlib.error:
        unpacked = b""
    if not unpacker.eof:
        limit = MAX_FEED_BYTES // MEGABYTE
        raise InputError(f"{place}: damaged, or unpacks to more than the limit of {limit} MB")
    return unpacked

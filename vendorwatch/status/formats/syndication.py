"""Atom and RSS as plain entries, whoever wrote them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import one_line
from vendorwatch.util.instants import Instant, date_of, instant_of, millis
from vendorwatch.util.json_shapes import plausible_instant

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MAX_DEPTH = 200
_MAX_ELEMENTS = 200_000


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    link: str
    markup: str
    at: Instant  # of publication
    offset: int  # from UTC, with which that time was written
    edited: Instant | None
    summary: str = ""  # which some feeds give beside the markup

    @property
    def key(self) -> str:
        """The incident's id as the page's JSON has it, which is in the link and not in the id."""
        return re.split(r"[?#]", self.link or self.id)[0].rstrip("/").rpartition("/")[2]


@dataclass(frozen=True)
class Channel:
    title: str
    generator: str
    made_at: Instant | None
    entries: list[Entry]


class _BoundedTree(TreeBuilder):
    """Stops the parser before a tree that no feed has takes up memory."""

    def __init__(self, place: object) -> None:
        super().__init__()
        self._place = place
        self._depth = self._elements = 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._depth += 1
        self._elements += 1
        if self._depth > _MAX_DEPTH:
            raise InputError(
                f"{self._place}: the XML is nested too deeply; the limit is {_MAX_DEPTH} levels"
            )
        if self._elements > _MAX_ELEMENTS:
            raise InputError(f"{self._place}: more than the limit of {_MAX_ELEMENTS:,} elements")
        return super().start(tag, attrs)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)


def parse_channel(text: str, place: object) -> Channel:
    parser = DefusedXMLParser(target=_BoundedTree(place))
    try:
        parser.feed(text)
        root = parser.close()
    except DefusedXmlException:
        raise InputError(f"{place}: declares XML entities, which no status feed does") from None
    except ParseError as error:
        raise InputError(f"{place}: not XML, or cut off ({error})") from None
    channel = root if root.tag.endswith("feed") else root.find("{*}channel")
    if channel is None:
        raise InputError(f"{place}: XML, but neither Atom nor RSS")
    try:
        # Statuspage dates an RSS channel by its newest item, which may be maintenance to come.
        made_at = _moment(channel, "updated", "lastBuildDate")
        title, generator = _text(channel, "title"), _text(channel, "generator")
        made = plausible_instant(made_at) if made_at else None
        items = channel.findall("{*}entry") + channel.findall("{*}item")
        return Channel(title, generator, made, list(map(_entry, items)))
    except ValueError as error:
        raise InputError(f"{place}: {one_line(str(error))}") from None


def nearest_year(month: str, day: int, near: Instant) -> Instant:
    """Midnight in UTC of a day that is given without its year."""
    year, days = date_of(near).year, []
    for each in (year - 1, year, year + 1):
        with suppress(ValueError):
            number = _MONTHS.index(month[:3].lower()) + 1
            days.append(instant_of(datetime(each, number, day, tzinfo=UTC)))
    if not days:
        raise ValueError(f"'{month} {day}' is not a date")
    return min(days, key=lambda midnight: abs(midnight - near))


def _entry(element: Element) -> Entry:
    title = one_line(_text(element, "title"))
    published = _moment(element, "published", "pubDate", "updated")
    if published is None:
        raise ValueError(f"the entry {title!r} has no date")
    edited, link = _moment(element, "updated"), element.find("{*}link")
    return Entry(
        id=_text(element, "id", "guid"),
        title=title,
        link="" if link is None else link.get("href") or _text(element, "link"),
        markup=_text(element, "content", "encoded", "description", "summary"),
        at=plausible_instant(published),
        offset=millis(published.utcoffset() or UTC.utcoffset(None)),
        edited=plausible_instant(edited) if edited else None,
        summary=_text(element, "description", "summary"),
    )


def _text(parent: Element, *names: str) -> str:
    found = (child for name in names for child in parent.findall(f"{{*}}{name}"))
    return next(filter(None, ("".join(child.itertext()).strip() for child in found)), "")


def _moment(parent: Element, *names: str) -> datetime | None:
    text = _text(parent, *names)
    if not text:
        return None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            if (moment := parse(text.replace(" -0000", " +0000"))).tzinfo:
                return moment
    raise ValueError(f"{text!r} is not a time with its zone")

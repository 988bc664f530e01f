"""Google Cloud's `incidents.json`, and its Atom feed."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import dropwhile, groupby, pairwise
from typing import Any
from zoneinfo import ZoneInfo

from vendorwatch.sla.spans import Span
from vendorwatch.status.formats.common import Posted, component, incident, text_of, update
from vendorwatch.status.formats.syndication import Channel, Entry
from vendorwatch.status.incidents import FOREVER, UNRATED, Detail, Feed, Incident, Phase
from vendorwatch.status.phases import phase
from vendorwatch.util.formatting import one_line
from vendorwatch.util.json_shapes import Time, plausible_instant, shaped

_IMPACTS = {
    "SERVICE_INFORMATION": "none",
    "SERVICE_DISRUPTION": "major",
    "SERVICE_OUTAGE": "critical",
}
_SEVERITIES = {"low": "none", "medium": "major", "high": "critical"}
_TIME = r"(\d{4}-\d\d-\d\d \d\d:\d\d)"
_WINDOW = re.compile(rf"Incident began at {_TIME}(?: and ended at {_TIME})? .{{0,20}}US/Pacific")


class _Named(Posted):
    id: str
    title: str
    current_title: str | None = None


class _Location(Posted):
    id: str


class _Update(Posted):
    when: Time
    text: str = ""
    status: str = "update"
    affected_locations: list[_Location] = []


class _Incident(Posted, coerce_numbers_to_str=True):
    id: str | None = None
    number: str = ""
    external_desc: str
    begin: Time
    end: Time | None = None
    created: Time | None = None
    modified: Time | None = None
    status_impact: str = ""
    severity: str = ""
    service_name: str = ""
    uri: str = ""
    updates: list[_Update] = []
    affected_products: list[_Named] = []
    currently_affected_locations: list[_Named] = []
    previously_affected_locations: list[_Named] = []


def read_incidents(document: Any, place: object) -> Feed | None:
    if not isinstance(document, list) or (document and "external_desc" not in str(document[0])):
        return None
    listed = shaped(list[_Incident], document, place)
    return Feed(
        "Google Cloud",
        list(map(_incident, listed)),
        is_history=True,
        since=min((each.begin for each in listed), default=None),
        made_at=max((each.modified or each.created or each.begin for each in listed), default=None),
    )


def _incident(given: _Incident) -> Incident:
    products = [component(p.id, p.current_title or p.title) for p in given.affected_products]
    locations = given.currently_affected_locations + given.previously_affected_locations
    impact = _IMPACTS.get(given.status_impact) or _SEVERITIES.get(given.severity, UNRATED)
    return incident(
        *(given.id or given.uri or given.number, given.external_desc, impact),
        *(given.begin, given.end),
        updates=(update(each.when, each.status, each.text) for each in given.updates),
        components=products or map(component, filter(None, [given.service_name])),
        regions=(each.id for each in locations),
        url=f"https://status.cloud.google.com/{given.uri.lstrip('/')}",
        edited=given.modified,
        posted=given.created,
        phases=_phases(given, _regions(locations)),
    )


def _regions(locations: Iterable[_Named | _Location]) -> tuple[str, ...]:
    return tuple(sorted({one_line(each.id).casefold() for each in locations}))


def _phases(given: _Incident, regions: tuple[str, ...]) -> Iterator[Phase]:
    """Each update gives the impact, and where. The first speaks from the incident's beginning."""
    telling = (u for u in given.updates[::-1] if u.status in _IMPACTS or u.status == "AVAILABLE")
    ordered = sorted(telling, key=lambda each: each.when)
    ordered = list(dropwhile(lambda each: each.status not in _IMPACTS, ordered))
    alike = groupby(ordered, key=lambda each: (each.status, _regions(each.affected_locations)))
    changes = [(next(its).when, status, where) for (status, where), its in alike]
    edges = [given.begin, *(at for at, _, _ in changes[1:]), FOREVER]
    for (_, status, where), span in zip(changes, pairwise(edges), strict=False):
        if status in _IMPACTS:
            yield phase(Span(*span), _IMPACTS[status], regions=where)
    named = {region for _, _, where in changes for region in where}
    if named and (others := tuple(each for each in regions if each not in named)):
        yield Phase(given.begin, None, UNRATED, regions=others)  # they were hit, at no stated time


def read_channel(channel: Channel) -> Feed | None:
    if not any("status.cloud.google.com" in entry.id for entry in channel.entries):
        return None
    return Feed("Google Cloud", list(map(_glimpse, channel.entries)), made_at=channel.made_at)


def _glimpse(entry: Entry) -> Incident:
    text = text_of(entry.markup)
    window = _WINDOW.search(text)
    if not window:
        raise ValueError(f"the entry {entry.title!r} does not say when its incident began")
    start, end = (
        plausible_instant(datetime.fromisoformat(at).replace(tzinfo=ZoneInfo("US/Pacific")))
        if at
        else None
        for at in window.groups()
    )
    title = re.sub(r"^[A-Z]+: ", "", entry.title)
    return incident(
        *(entry.key, title, UNRATED, start or entry.at, end),
        updates=[update(entry.at, "resolved" if end else "update", text)],
        url=entry.link,
        detail=Detail.GLIMPSE,
    )

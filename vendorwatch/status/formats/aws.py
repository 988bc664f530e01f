"""AWS Health: `historyevents.json`, the current events, the former `data.json`, and RSS."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from vendorwatch.status.formats.common import Posted, component, incident, text_of, update
from vendorwatch.status.formats.syndication import Channel, Entry, nearest_year
from vendorwatch.status.incidents import (
    GLOBAL,
    UNRATED,
    Component,
    Detail,
    Feed,
    Incident,
    Phase,
    Update,
    worst,
)
from vendorwatch.status.phases import Step, at_most, course
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import DAY, HOUR, MINUTE, SECOND, Instant
from vendorwatch.util.json_shapes import Time, shaped
from vendorwatch.util.time_parsing import ZONE_HOURS

_FORMAT = "AWS Health"
_IMPACTS = {"1": "minor", "2": "major", "3": "critical"}
_TITLE_IMPACTS = {
    "informational message": "minor",
    "service impact": "minor",
    "performance issues": "major",
    "service degradation": "major",
    "service disruption": "critical",
}
_SERVICE = re.compile(r"(.*?)(?:-([a-z]{2,4}(?:-gov)?-[a-z]+-\d))?")
_STAMP = re.compile(
    r"<span[^<>]*>\s*(?:(\w{3})\w* +(\d\d?),? +)?(\d\d?):(\d\d) ([AP])M (P[SD]T)\s*</span>"
)
_OVER = re.compile(r"(issue|event) (has been|is) (now )?resolved")
_RESOLVED = re.compile(r"\[resolved\]", re.I)
_ARN_REGION = re.compile(r"arn:[^:]*:health:([\w-]{1,40}):")
# Services times posts, over all events.
_MOST_STATES = 200_000


class _Log(Posted, coerce_numbers_to_str=True):
    message: str = ""
    status: str
    timestamp: Time


class _Service(Posted):
    service_name: str = ""


class _Impacted(_Service, coerce_numbers_to_str=True):
    max: str = ""  # its worst status


class _Change(_Service, coerce_numbers_to_str=True):
    service: str
    current_status: str
    timestamp: Time


class _Event(_Service, coerce_numbers_to_str=True):
    arn: str = ""
    service: str = ""
    summary: str
    date: Time
    status: str = ""
    description: str = ""
    event_log: list[_Log] = []
    impacted_services: dict[str, _Impacted] = {}
    impacted_service_status_changes: list[_Change] = []


def read_events(document: Any, place: object) -> Feed | None:
    by_service = {"": document} if isinstance(document, list) else document
    lists = by_service.values() if isinstance(by_service, dict) else ()
    events = (event for each in lists if isinstance(each, list) for event in each)
    if not any(isinstance(event, dict) and "event_log" in event for event in events):
        return None
    filed = shaped(dict[str, list[_Event]], by_service, place)
    states = (len(e.impacted_services) * len(e.event_log) for its in filed.values() for e in its)
    if sum(states) > _MOST_STATES:
        raise InputError(f"{place}: more than the limit of {_MOST_STATES:,} states of services")
    found: dict[str, list[Incident]] = defaultdict(list)
    for service, its in filed.items():
        for event in its:
            read = _from_log(event, event.service or service)
            found[read.id].append(read)
    return _feed(list(map(_joined, found.values())), is_history=isinstance(document, dict))


def _joined(copies: list[Incident]) -> Incident:
    """An event may be filed under several services."""
    return replace(
        copies[0],
        components=tuple(dict.fromkeys(c for each in copies for c in each.components)),
        regions=tuple(sorted({region for each in copies for region in each.regions})),
        phases=tuple(dict.fromkeys(phase for each in copies for phase in each.phases)),
    )


def read_former_data(document: Any, place: object) -> Feed | None:
    if not isinstance(document, dict) or "archive" not in document:
        return None
    lists = {name: document.get(name, []) for name in ("archive", "current")}
    events = [e for each in shaped(dict[str, list[_Event]], lists, place).values() for e in each]
    try:
        return _feed(list(map(_from_prose, events)), is_history=True)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _feed(incidents: list[Incident], is_history: bool) -> Feed:
    since = min((each.start for each in incidents), default=None) if is_history else None
    return Feed(_FORMAT, incidents, is_history, since)


def _from_log(event: _Event, service: str) -> Incident:
    """An event's own status stays at its worst, so its end is in the log."""
    log = event.event_log
    last_ailing = max((each.timestamp for each in log if each.status != "0"), default=event.date)
    ends = [each.timestamp for each in log if each.status == "0" and each.timestamp >= last_ailing]
    end = min(ends, default=last_ailing if _RESOLVED.search(event.summary) else None)
    updates = [
        update(each.timestamp, "resolved" if each.status == "0" else "update", each.message)
        for each in log
    ]
    statuses = [each.status for each in log]
    return _incident(event, service, updates, end, statuses, _phases(event, service))


def _impact(status: str) -> str | None:
    return None if status == "0" else _IMPACTS.get(status, UNRATED)


def _phases(event: _Event, service: str) -> Iterator[Phase]:
    """A service follows its own changes, or else the event's up to its own worst status."""
    log = sorted(event.event_log, key=lambda each: each.timestamp)
    overall: list[Step] = [(each.timestamp, _impact(each.status)) for each in log]
    opening = (overall and overall[0][1]) or _impact(event.status) or UNRATED
    overall.insert(0, (event.date, opening))
    changes: dict[str, list[Step]] = defaultdict(list)
    for change in event.impacted_service_status_changes:
        changes[change.service].append((change.timestamp, _impact(change.current_status)))
    for key in dict.fromkeys([service, *event.impacted_services, *changes]):
        own = event.impacted_services.get(key)
        shared = (
            _up_to(_impact(own.max), overall) if own and (own.max or key != service) else overall
        )
        yield from _course_of(key, changes.get(key) or shared, event.arn)


def _up_to(limit: str | None, steps: list[Step]) -> list[Step]:
    """A service with no stated worst may have had any impact up to the event's."""
    return [(at, limit and impact and _lesser(impact, limit)) for at, impact in steps]


def _lesser(one: str, other: str) -> str:
    return at_most(other, one) if other == UNRATED else at_most(one, other)


def _course_of(key: str, steps: Iterable[Step], arn: str = "") -> Iterator[Phase]:
    service, region = _service(key)
    if not region and (named := _ARN_REGION.match(arn)):
        region = named[1].casefold()
    elif not region and key and not re.search(r"-[a-z]{2}-", key):  # as in `s3-us-standard`
        region = GLOBAL
    return course(steps, service.id or None, (region,) if region else ())


def _from_prose(event: _Event) -> Incident:
    updates: list[Update] = []
    stamps = list(_STAMP.finditer(event.description))
    for stamp, following in zip(stamps, [*stamps[1:], None], strict=False):
        at = _stamped(stamp, updates[-1].at if updates else event.date, first=not updates)
        said = event.description[stamp.end() : following.start() if following else None]
        updates.append(update(at, "update", text_of(said)))
    end = None
    if _RESOLVED.search(event.summary):
        last = updates[-1].at if updates else event.date
        end = next((each.at for each in updates if _OVER.search(each.text)), last)
    phases = _course_of(event.service, [(event.date, _IMPACTS.get(event.status, UNRATED))])
    return _incident(event, event.service, updates, end, [], phases)


def _stamped(stamp: re.Match[str], previous: Instant, first: bool) -> Instant:
    """Most stamps give only a time of day, which is the next such time after the one before."""
    month, day, hours, minutes, half, zone = stamp.groups()
    clock = (int(hours) % 12 + 12 * (half == "P") - ZONE_HOURS[zone]) * HOUR + int(minutes) * MINUTE
    if month:
        return nearest_year(month, int(day), previous) + clock
    earliest = previous - (12 if first else 2) * HOUR
    return earliest + (clock - earliest) % DAY


def _incident(
    event: _Event,
    service: str,
    updates: list[Update],
    end: Instant | None,
    statuses: list[str],
    phases: Iterable[Phase],
) -> Incident:
    changed = {each.service: each for each in event.impacted_service_status_changes}
    services: dict[str, _Service] = {service: event, **changed, **event.impacted_services}
    places = [_service(key, each.service_name) for key, each in services.items()]
    return incident(
        event.arn or f"{service}_{event.date // SECOND}",
        _RESOLVED.sub("", event.summary),
        worst(_IMPACTS.get(status, "") for status in (event.status, *statuses)),
        *(event.date, end),
        updates=updates,
        components=(each for each, _ in places),
        regions=(region for _, region in places if region),
        posted=min((each.at for each in updates), default=None),
        phases=phases,
    )


def _service(key: str, name: str = "") -> tuple[Component, str | None]:
    """From `ec2-us-east-1`, the service and its region."""
    parts = _SERVICE.fullmatch(key)
    service, region = parts.groups() if parts else (key, None)
    return component(service, re.sub(r" \([^()]*\)$", "", name)), region


def read_channel(channel: Channel) -> Feed | None:
    """An item is one update. A service's items belong together until one says it is over."""
    if not channel.generator.startswith("AWS "):
        return None
    by_service: dict[str, list[list[Entry]]] = defaultdict(list)
    for entry in sorted(channel.entries, key=lambda each: each.at):
        events = by_service[entry.id.rpartition("#")[2].rpartition("_")[0]]
        if not events or _is_over(events[-1][-1]):
            events.append([])
        events[-1].append(entry)
    incidents = [_from_items(key, items) for key, events in by_service.items() for items in events]
    return Feed(_FORMAT, incidents, made_at=channel.made_at)


def _is_over(entry: Entry) -> bool:
    is_well = entry.title.startswith("Service is operating normally")
    return is_well or bool(_RESOLVED.search(entry.title))


def _subject(entry: Entry) -> str:
    return _RESOLVED.sub("", entry.title.split(":", 1)[-1])


def _rating(entry: Entry) -> str:
    return _TITLE_IMPACTS.get(entry.title.partition(":")[0].lower(), UNRATED)


def _from_items(key: str, items: list[Entry]) -> Incident:
    first, last = items[0], items[-1]
    service, region = _service(key)
    steps: list[Step] = [(each.at, _rating(each)) for each in items]
    # An item that was never closed says nothing of the days until another matter comes up.
    steps += [
        (each.at, None)
        for each, following in pairwise(items)
        if following.at - each.at > DAY and _subject(each).split() != _subject(following).split()
    ]
    return incident(
        f"{key}_{first.at // SECOND}",
        _subject(first),
        worst(map(_rating, items)),
        *(first.at, last.at if _is_over(last) else None),
        updates=(
            update(each.at, "resolved" if _is_over(each) else "update", text_of(each.markup))
            for each in items
        ),
        components=[service],
        regions=filter(None, [region]),
        posted=first.at,
        detail=Detail.OUTLINE,
        phases=_course_of(key, steps),
    )

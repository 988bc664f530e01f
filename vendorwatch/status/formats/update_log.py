"""The Atom and RSS of Statuspage and Instatus, where an entry lists all of an incident's updates.

An update's stamp has no year, and the entry's own date is not the incident's start.
"""

import html
import re
from collections.abc import Mapping
from dataclasses import replace

from vendorwatch.sla.spans import Span
from vendorwatch.status.formats.common import component, incident, resolved_time, text_of, update
from vendorwatch.status.formats.syndication import Channel, Entry, nearest_year
from vendorwatch.status.incidents import FOREVER, UNRATED, Detail, Feed, Incident, Phase, Update
from vendorwatch.util.instants import DAY, HOUR, MINUTE, SECOND, Instant
from vendorwatch.util.time_parsing import ZONE_HOURS

_HEADING = re.compile(
    r"<small>(.{1,200}?)</small>\s*<br\s*/?>\s*<strong>([^<]*)</strong>\s*-?", re.S
)
_STAMP = re.compile(
    r"([A-Za-z]{3,9}) (\d\d?),? (?:\d{4},? (?:- )?)?(\d\d?):(\d\d)(?::(\d\d))? (\S+)"
)
_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?")
_MAINTENANCE = {"scheduled", "planned", "in progress", "verifying", "completed"}
_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}

Stamped = tuple[re.Match[str], str, str]  # the stamp, the status and the text


def read_update_logs(channel: Channel) -> Feed | None:
    logs = [(entry, _log(entry)) for entry in channel.entries]
    if not any(log for _, log in logs) and (
        logs or "incident history" not in channel.title.lower()
    ):
        return None
    # An abbreviation such as CST names several zones. The entries' own dates show which is meant.
    offsets = {log[0][0][6]: entry.offset for entry, log in logs if log and entry.offset}
    in_manila = offsets.get("PST") == 8 * HOUR
    offsets |= {name: hours * HOUR for name, hours in ZONE_HOURS.items()}
    offsets |= {"PST": 8 * HOUR} if in_manila else {}
    incidents = [_incident(entry, log, offsets) for entry, log in logs]
    is_instatus = any(_field(entry, "Type") for entry in channel.entries)
    feed = Feed("Instatus" if is_instatus else "Statuspage", incidents, True, None, channel.made_at)
    # The feed is cut by the entries' dates. Those of maintenance can lie ahead.
    since = min((e.at for e in channel.entries if e.at <= feed.as_of + MINUTE), default=None)
    return replace(feed, since=since)


def _log(entry: Entry) -> list[Stamped]:
    markup = html.unescape(entry.markup) if "&lt;small" in entry.markup else entry.markup
    parts = _HEADING.split(markup)[1:]
    log = []
    for stamp, status, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if not (match := _STAMP.fullmatch(text_of(stamp))):
            raise ValueError(f"in the entry {entry.title!r}, {text_of(stamp)!r} is not a time")
        log.append((match, status, text_of(text)))
    return log


def _field(entry: Entry, name: str) -> str:
    """One of those with which Instatus heads an entry."""
    found = re.search(rf"<strong>{name}:</strong>([^<]*)", entry.markup)
    if found and not text_of(found[1]).strip(", "):
        # Its RSS leaves the components blank in the markup, and names them in the plain text.
        found = re.search(rf"^[ \t]*{name}:(.*)", entry.summary, re.M)
    return text_of(found[1]) if found else ""


def _instant(stamp: re.Match[str], entry: Entry, offsets: Mapping[str, int]) -> Instant:
    month, day, hours, minutes, seconds, zone = stamp.groups("0")
    if written := _OFFSET.fullmatch(zone):
        sign, whole, part = written.groups("0")
        offset = int(f"{sign}1") * (int(whole) * HOUR + int(part) * MINUTE)
    elif zone in offsets:
        offset = offsets[zone]
    elif zone == "CST" and "CDT" in entry.markup:
        offset = -6 * HOUR
    elif zone == "BST" and "GMT" in entry.markup:
        offset = HOUR
    else:
        raise ValueError(f"the feed does not show which zone {zone!r} is; use the page's JSON")
    clock = int(hours) * HOUR + int(minutes) * MINUTE + int(seconds) * SECOND
    return nearest_year(month, int(day), entry.at) + clock - offset


def _incident(entry: Entry, log: list[Stamped], offsets: Mapping[str, int]) -> Incident:
    updates: list[Update] = [
        update(_instant(stamp, entry, offsets), status, text) for stamp, status, text in log[::-1]
    ]

    first = min((each.at for each in updates), default=entry.at)
    is_worked = any(each.status in _MAINTENANCE for each in updates)
    maintenance = is_worked or _field(entry, "Type") == "Maintenance"
    resolved = resolved_time(updates)
    end: Instant | None
    if maintenance:
        start, end = _maintenance_window(entry, updates)
    elif resolved and resolved[-1].end == FOREVER:
        closing = max(_times(updates, "resolved") or _times(updates, "postmortem"))
        start, end = first, max(closing, resolved[-1].start)
    else:
        start, end = first, None if updates else first
    has_a_break = resolved.touches(Span(start, end or FOREVER))
    names = filter(None, _field(entry, "Affected Components").split(", "))
    return incident(
        *(entry.key, entry.title, UNRATED, start, end),
        updates=updates,
        components=map(component, names),
        url=entry.link,
        edited=None if maintenance else entry.edited,
        maintenance=maintenance,
        announced=first if maintenance else None,
        detail=Detail.OUTLINE,
        phases=[Phase(start, None, UNRATED)] if has_a_break else [],
        resolved=resolved,
    )


def _times(updates: list[Update], *statuses: str) -> list[Instant]:
    return [each.at for each in updates if each.status in statuses]


def _maintenance_window(entry: Entry, updates: list[Update]) -> tuple[Instant, Instant | None]:
    worked = _times(updates, "in progress", "verifying", "completed")
    completed = max(_times(updates, "completed"), default=None)
    if not _field(entry, "Type"):
        # Statuspage gives the planned window only in prose, so it is the one that was worked.
        start = min(worked, default=entry.at)
        return start, completed or (None if _times(updates, "in progress") else start)
    # Instatus dates the entry by the start, and calls every update before the last "Identified".
    start = min([entry.at, *worked])
    if completed:
        return start, completed
    parts = re.findall(rf"\b(\d{{1,4}}) ({'|'.join(_UNITS)})", _field(entry, "Duration"))
    last_word = max((each.at for each in updates), default=0)
    if planned := sum(int(count) * _UNITS[unit] for count, unit in parts[: len(_UNITS)]):
        return start, max(start + planned, last_word)
    return start, None if last_word >= start else start

"""A vendor's incident history in the ledger. Every version of an incident is kept."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import select

from probes.observation import Outcome
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.config.status_page import StatusPage
from vendorwatch.evidence.periods import Period, periods_over, store_periods
from vendorwatch.ledger.database import Ledger, insert_new, upsert
from vendorwatch.ledger.schema import incidents, status_polls
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.status.incidents import FOREVER, Component, Detail, Feed, Incident
from vendorwatch.status.versions import Edit, Version, current, edits_in, is_reread
from vendorwatch.util.files import read_bytes
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import Instant

_ALL_TIME = Span(0, FOREVER)


@dataclass(frozen=True)
class History:
    incidents: list[Incident]  # as the vendor tells them now, in order of start; maintenance too
    edits: list[Edit]
    covered: Spans  # the time for which every incident is known
    components: list[str]  # every name that the page is known to have
    listed_nothing: bool  # the last whole history that was read had no incident at all


def read_feed(path: Path, encoding: str | None = None) -> Feed:
    from vendorwatch.status.formats import MAX_FEED_BYTES, parse_feed

    return parse_feed(read_bytes(path, MAX_FEED_BYTES), path, encoding)


def store_feed(ledger: Ledger, vendor: str, feed: Feed, now: Instant) -> int:
    """Stores the feed whole, and counts the incidents that were new, changed or gone."""
    as_of = min(feed.as_of, now)
    with ledger.lock(f"status-{vendor}"):
        known = _versions(ledger, vendor)
        changed: list[dict[str, Any]] = []
        reread: list[dict[str, Any]] = []
        for seen, incident in (*_news(feed, known, as_of), *_gone(feed, known, as_of)):
            is_same = any(is_reread(v.incident, incident) for v in known.get(incident.id, []))
            (reread if is_same else changed).append(_row(vendor, incident, seen, now))
        listed = Spans([(feed.since, as_of)] if feed.since else []) - covered(ledger, vendor)
        notes = page_notes(ledger, vendor)
        notes["components"] = notes.get("components", {}) | {c.id: c.name for c in feed.components}
        if feed.is_history:
            notes["listed_nothing"] = all(each.maintenance for each in feed.incidents)
        with ledger.transaction() as connection:
            store_periods(connection, vendor, STATUS_PAGE, [Period(s, Outcome.OK) for s in listed])
            upsert(connection, status_polls, vendor=vendor, state=notes)
            insert_new(connection, incidents, reread)
            return insert_new(connection, incidents, changed)


def _row(vendor: str, incident: Incident, seen: Instant, now: Instant) -> dict[str, Any]:
    body = incident.to_json()
    key = {"vendor": vendor, "incident_id": incident.id, "digest": digest([body, seen])}
    return key | {"revised_at": seen, "recorded_at": now, "body": body}


def _news(feed: Feed, known: dict[str, list[Version]], as_of: Instant) -> Iterator[Version]:
    for incident in feed.incidents:
        alike = [v for v in known.get(incident.id, []) if v.incident.detail == incident.detail]
        is_new = all(each.incident != incident for each in alike)
        if incident.detail == Detail.GLIMPSE:
            yield from [Version(incident.revised_at, incident)] if is_new else []
            continue
        # Some pages do not date their edits, so a version is no older than the feed that shows it.
        seen = max(as_of, incident.revised_at)
        # A fuller reading of a post takes the place of the earlier one, even from an older file.
        seen = max([seen, *(each.seen for each in alike if is_reread(each.incident, incident))])
        if is_new or (alike[-1].incident != incident and seen > alike[-1].seen):
            yield Version(seen, incident)


def _gone(feed: Feed, known: dict[str, list[Version]], as_of: Instant) -> Iterator[Version]:
    """Incidents that a newer history should list, and does not. Old ones merely scroll off."""
    listed = {each.id for each in feed.incidents}
    # With no incident in common, it may be another page, or a part of this one.
    if not feed.since or not listed & known.keys():
        return
    for id in known.keys() - listed:
        alike = [v for v in known[id] if v.incident.detail == feed.incidents[0].detail]
        if alike:
            seen, last = alike[-1]
            due = feed.since < min(last.start, last.posted or last.start) and seen <= as_of
            if due and not last.maintenance and not last.deleted:
                yield Version(as_of, replace(last, deleted=as_of))


def _versions(ledger: Ledger, vendor: str) -> dict[str, list[Version]]:
    """Each incident's, oldest first, whichever file came first."""
    query = select(incidents.c.revised_at, incidents.c.body).where(
        ledger.of_vendor(incidents, vendor)
    )
    read = [
        Version(row.revised_at, Incident.from_json(row.body))
        for row in ledger.rows(query.order_by(incidents.c.id))
    ]
    versions = defaultdict(list)
    for version in sorted(read, key=lambda each: (each.seen, each.incident.revised_at)):
        versions[version.incident.id].append(version)
    return versions


def page_notes(ledger: Ledger, vendor: str) -> dict[str, Any]:
    """What is known of the page that is no evidence: its components, and how it is polled."""
    rows = ledger.rows(select(status_polls).where(ledger.of_vendor(status_polls, vendor)))
    notes = {row.vendor: row.state for row in rows}
    return next((notes[name] for name in reversed(ledger.names_of(vendor)) if name in notes), {})


def covered(ledger: Ledger, vendor: str) -> Spans:
    return Spans(each.span for each in periods_over(ledger, vendor, [STATUS_PAGE], _ALL_TIME))


def without_unrated(listed: list[Period], posted: list[Incident], page: StatusPage) -> list[Period]:
    """An incident that might count, had it an impact or components, is no uptime either."""
    unknown = Spans.union(each.in_doubt_under(page) for each in posted)
    if not unknown:
        return listed
    return [replace(each, span=part) for each in listed for part in Spans([each.span]) - unknown]


def latest_incidents(ledger: Ledger, vendor: str) -> list[Incident]:
    """The vendor's newest version of each, in order of start. One that it deleted still counts."""
    return _latest(_versions(ledger, vendor))


def _latest(versions: dict[str, list[Version]]) -> list[Incident]:
    names = defaultdict(set)
    for _, incident in (version for each in versions.values() for version in each):
        for component in incident.components:
            names[component.id].add(component.name)

    def renamed(each: Component) -> Component:
        return replace(each, other_names=tuple(sorted(names[each.id] - {each.name})))

    latest = (
        replace(incident, components=tuple(map(renamed, incident.components)))
        for incident in map(current, versions.values())
    )
    return sorted(latest, key=lambda each: (each.start, each.id))


def history_of(ledger: Ledger, vendor: str) -> History:
    versions, notes = _versions(ledger, vendor), page_notes(ledger, vendor)
    latest = _latest(versions)
    names = {each.id: each.name for incident in latest for each in incident.components}
    return History(
        latest,
        sorted((e for each in versions.values() for e in edits_in(each)), key=lambda e: e.seen),
        covered(ledger, vendor),
        sorted(set((names | notes.get("components", {})).values())),
        notes.get("listed_nothing", False),
    )

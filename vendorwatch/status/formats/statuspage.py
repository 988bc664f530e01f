"""Atlassian Statuspage's JSON, which incident.io imitates: incidents, maintenances, the summary."""

import re
from typing import Any

from vendorwatch.sla.spans import Span
from vendorwatch.status.formats.common import (
    Posted,
    component,
    incident,
    resolved_time,
    trouble_in,
    update,
)
from vendorwatch.status.incidents import FOREVER, UNRATED, Feed, Incident, Phase, worst
from vendorwatch.status.phases import by_component
from vendorwatch.util.formatting import one_line
from vendorwatch.util.instants import Instant
from vendorwatch.util.json_shapes import Time, shaped

_MOST_SERVED = 50
_CLOSED = ("resolved", "postmortem", "completed")


class _Component(Posted):
    id: str
    name: str


class _Affected(Posted):
    code: str = ""  # the component's id
    old_status: str = "operational"
    new_status: str = ""


class _Update(Posted):
    status: str = "update"
    body: str | None = None
    created_at: Time | None = None
    display_at: Time | None = None
    affected_components: list[_Affected] = []

    def at(self, otherwise: Instant) -> Instant:
        return self.display_at or self.created_at or otherwise


class _Incident(Posted):
    id: str
    name: str
    status: str | None = None
    impact: str | None = None
    created_at: Time
    updated_at: Time | None = None
    started_at: Time | None = None
    resolved_at: Time | None = None
    scheduled_for: Time | None = None
    scheduled_until: Time | None = None
    shortlink: str | None = None
    components: list[_Component] | None = None
    incident_updates: list[_Update] | None = None


class _About(Posted):
    id: str = ""
    updated_at: Time | None = None


class _Page(Posted):
    page: _About = _About()
    incident: _Incident | None = None
    incidents: list[_Incident] = []
    scheduled_maintenances: list[_Incident] = []
    components: list[_Component] = []


def read_json(document: Any, place: object) -> Feed | None:
    if isinstance(document, list) and document and "incident_updates" in str(document[0]):
        document = {"incidents": document}  # as the page owner's API gives them
    if not isinstance(document, dict) or not document.keys() & _Page.model_fields.keys() - {"page"}:
        return None
    page = shaped(_Page, document, place)
    listed = [*page.incidents, *page.scheduled_maintenances, *filter(None, [page.incident])]
    incidents = [_incident(each) for each in listed]
    # The summary and unresolved.json list only what is open now.
    only_open = page.incidents and all(each.end is None for each in incidents)
    is_history = (
        document.get("incidents") is not None and "status" not in document and not only_open
    )
    return Feed(
        "incident.io" if re.fullmatch(r"[0-9A-Z]{26}", page.page.id) else "Statuspage",
        incidents,
        is_history,
        # The feed is cut by posting time, so a backdated start says nothing of how far it reaches.
        since=min((i.created_at for i in page.incidents), default=None) if is_history else None,
        # A longer list was put together by someone, and its date need not be that of its end.
        made_at=page.page.updated_at if len(page.incidents) <= _MOST_SERVED else None,
        components=[component(each.id, each.name) for each in page.components],
    )


def _incident(given: _Incident) -> Incident:
    written = given.incident_updates or []
    updates = [update(each.at(given.created_at), each.status, each.body) for each in written]
    resolved = resolved_time(updates)
    # A backdated incident has its `created_at` backdated too, but not its updates'.
    posted = min((each.created_at for each in written if each.created_at), default=given.created_at)
    end = given.resolved_at
    if end is None and given.status in _CLOSED:
        closing = min((u.at for u in updates if u.status in _CLOSED), default=given.created_at)
        end = resolved[-1].start if resolved else closing
    elif given.status not in _CLOSED and resolved and resolved[-1].end != FOREVER:
        end = end if end and end > resolved[-1].end else None  # it was reopened
    if given.scheduled_for:
        start, end = given.scheduled_for, given.scheduled_until or end
    else:
        start = min([given.started_at or given.created_at, *(each.at for each in updates)])
    impact = given.impact or UNRATED
    if phases := _component_phases(given, start):
        phases.append(Phase(start, None, "none"))  # it is open, even while every component works
    elif resolved.touches(Span(start, end or FOREVER)):
        phases = [Phase(start, None, worst([impact.lower()]))]
    return incident(
        *(given.id, given.name, impact, start, end),
        updates=updates,
        components=(component(each.id, each.name) for each in given.components or []),
        url=given.shortlink,
        edited=given.updated_at or given.created_at,
        maintenance=given.scheduled_for is not None or given.impact == "maintenance",
        announced=posted if given.scheduled_for else None,
        posted=posted,
        phases=phases,
        resolved=resolved,
    )


def _component_phases(given: _Incident, start: Instant) -> list[Phase]:
    # The feed lists the newest first, which orders those of the same instant.
    backwards = (given.incident_updates or [])[::-1]
    written = sorted(backwards, key=lambda each: each.at(given.created_at))
    reports = []
    was: dict[str, str | None] = {}
    for each in written:
        told = {one_line(c.code): c for c in each.affected_components if c.code and c.new_status}
        states = {id: trouble_in(c.new_status) for id, c in told.items()}
        reports.append((each.at(given.created_at), states))
        for id, affected in told.items():
            was.setdefault(id, trouble_in(affected.old_status) and UNRATED)
    # A component with no status, or one set apart from the incident, ailed for an unknown time.
    listed = {one_line(each.id): UNRATED for each in given.components or []}
    return by_component(reports, start, listed | was)

"""Atlassian Statuspage's JSON: incidents.json, summary.json and scheduled-maintenances.json."""

from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from vendorwatch.errors import InputError
from vendorwatch.instants import instant_of
from vendorwatch.sla.spans import Span
from vendorwatch.status.incidents import Component, Feed, Incident, Update
from vendorwatch.words import one_line

_MAX_UPDATE_CHARACTERS = 20_000


class _Component(BaseModel):
    id: str
    name: str


class _Update(BaseModel):
    status: str
    body: str | None = None
    created_at: AwareDatetime | None = None
    display_at: AwareDatetime | None = None


class _Incident(BaseModel):
    id: str
    name: str
    impact: str
    created_at: AwareDatetime
    updated_at: AwareDatetime | None = None
    started_at: AwareDatetime | None = None
    resolved_at: AwareDatetime | None = None
    scheduled_for: AwareDatetime | None = None
    scheduled_until: AwareDatetime | None = None
    shortlink: str | None = None
    components: list[_Component] | None = None
    incident_updates: list[_Update] = []


class _Page(BaseModel):
    incidents: list[_Incident] = []
    scheduled_maintenances: list[_Incident] = []


def read_statuspage(document: Any, place: object) -> Feed:
    if not isinstance(document, dict) or not document.keys() & _Page.model_fields.keys():
        raise InputError(f"{place}: not a Statuspage feed; it has no `incidents`")
    try:
        page = _Page.model_validate(document)
    except ValidationError as failure:
        error = failure.errors()[0]
        path = ".".join(map(str, error["loc"]))
        raise InputError(f"{place}: {path}: {error['msg']}") from None
    incidents = [_incident(each) for each in page.incidents]
    # A summary lists only what is open now, so it vouches for no period.
    is_history = bool(incidents) and "status" not in document
    return Feed(
        incidents + [_incident(each) for each in page.scheduled_maintenances],
        _period_listed(page.incidents, incidents) if is_history else None,
    )


def _period_listed(posted: list[_Incident], incidents: list[Incident]) -> Span:
    """The feed is cut by posting time, so a backdated start says nothing of how far it reaches."""
    first_posted = min(instant_of(each.created_at) for each in posted)
    return Span(first_posted, max(first_posted, *(each.admitted.end for each in incidents)))


def _incident(posted: _Incident) -> Incident:
    updates = sorted(
        (
            Update(
                instant_of(update.display_at or update.created_at or posted.created_at),
                one_line(update.status),
                one_line(update.body or "", _MAX_UPDATE_CHARACTERS),
            )
            for update in posted.incident_updates
        ),
        key=lambda update: update.at,
    )
    if posted.scheduled_for:
        start, end = instant_of(posted.scheduled_for), posted.scheduled_until or posted.resolved_at
    else:
        opened = instant_of(posted.started_at or posted.created_at)
        start, end = min([opened, *(update.at for update in updates)]), posted.resolved_at
    edits = [instant_of(posted.updated_at or posted.created_at), *(u.at for u in updates)]
    return Incident(
        id=one_line(posted.id),
        title=one_line(posted.name),
        impact=one_line(posted.impact).lower(),
        start=start,
        end=max(start, instant_of(end)) if end else None,
        revised_at=max(edits),
        maintenance=posted.scheduled_for is not None or posted.impact == "maintenance",
        url=one_line(posted.shortlink) if posted.shortlink else None,
        components=tuple(
            Component(one_line(each.id), one_line(each.name)) for each in posted.components or []
        ),
        updates=tuple(updates),
        announced=instant_of(posted.created_at) if posted.scheduled_for else None,
    )

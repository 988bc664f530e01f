"""Instatus' `summary.json`, and the notices in its pages' own data. Its Atom is an update log."""

from typing import Any

from pydantic import AliasChoices, Field

from vendorwatch.status.formats.common import Posted, component, impact_of, incident, update
from vendorwatch.status.incidents import Detail, Feed, Incident
from vendorwatch.util.instants import MINUTE
from vendorwatch.util.json_shapes import Time, shaped


class _Update(Posted):
    message: str = ""
    createdAt: Time


class _Component(Posted):
    id: str
    name: str | dict[str, str | None] = ""


class _Notice(_Component):
    started: Time = Field(validation_alias=AliasChoices("started", "start"))
    resolved: Time | None = None
    status: str = ""
    impact: str = ""
    duration: float | None = Field(None, ge=0, lt=1e7)  # minutes
    url: str | None = None
    lastUpdate: _Update | None = None
    components: list[_Component] = []


class _Summary(Posted):
    activeIncidents: list[_Notice] = []
    activeMaintenances: list[_Notice] = []


class _PageData(Posted):
    notices: dict[str, _Notice]


def read_summary(document: Any, place: object) -> Feed | None:
    if not isinstance(document, dict):
        return None
    about = document.get("page")
    is_calm = len(document) == 1 and isinstance(about, dict) and "status" in about
    if not is_calm and not document.keys() & _Summary.model_fields.keys():
        return None
    summary = shaped(_Summary, document, place)
    return Feed(
        "Instatus",
        [_incident(each, False, Detail.GLIMPSE) for each in summary.activeIncidents]
        + [_incident(each, True, Detail.GLIMPSE) for each in summary.activeMaintenances],
    )


def read_page_data(document: Any, place: object) -> Feed | None:
    """A notice's own times are used: the outages listed under it can stay open for ever."""
    if not isinstance(document, dict) or "notices" not in document:
        return None
    notices = shaped(_PageData, document, place).notices.values()
    incidents = [_incident(n, n.impact == "UNDERMAINTENANCE", Detail.OUTLINE) for n in notices]
    return Feed("Instatus", incidents, True, min((i.start for i in incidents), default=None))


def _name(named: _Component) -> str:
    if isinstance(named.name, str):
        return named.name
    return named.name.get("default") or named.name.get("en") or ""


def _incident(notice: _Notice, maintenance: bool, detail: Detail) -> Incident:
    end, last = notice.resolved, notice.lastUpdate
    if maintenance and notice.duration:
        end = notice.started + round(notice.duration * MINUTE)
    return incident(
        *(notice.id, _name(notice), impact_of(notice.impact), notice.started, end),
        updates=[update(last.createdAt, notice.status, last.message)] if last else [],
        components=(component(each.id, _name(each)) for each in notice.components),
        url=notice.url,
        maintenance=maintenance,
        detail=detail,
    )

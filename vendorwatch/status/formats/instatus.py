"""Instatus' `summary.json`, and the notices in its pages' own data. Its Atom is an update log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AliasChoices, Field

from vendorwatch.status.formats.common import (
    Posted,
    component,
    impact_of,
    incident,
    trouble_in,
    update,
)
from vendorwatch.status.incidents import UNRATED, Detail, Feed, Incident, Phase, worst
from vendorwatch.status.phases import Step, course
from vendorwatch.util.formatting import one_line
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
    updatedAt: Time | None = None
    lastUpdate: _Update | None = None
    components: list[_Component] = []


class _Summary(Posted):
    activeIncidents: list[_Notice] = []
    activeMaintenances: list[_Notice] = []


class _Outage(Posted):
    noticeId: str = ""
    start: Time = Field(validation_alias="from")
    to: Time | None = None
    status: str = ""


class _Uptime(Posted):
    outages: list[_Outage] = []


class _PageData(Posted):
    notices: dict[str, _Notice]
    componentsUptime: dict[str, _Uptime] = {}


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
        [
            _incident(each, False, Detail.GLIMPSE, [_present(each)])
            for each in summary.activeIncidents
        ]
        + [_incident(each, True, Detail.GLIMPSE) for each in summary.activeMaintenances],
    )


def _present(notice: _Notice) -> Phase:
    """The summary gives only the impact since the last update."""
    since = notice.lastUpdate.createdAt if notice.lastUpdate else notice.updatedAt
    return Phase(since or notice.started, None, impact_of(notice.impact))


def read_page_data(document: Any, place: object) -> Feed | None:
    """A notice's own times bound the outages listed under it, which can stay open for ever."""
    if not isinstance(document, dict) or "notices" not in document:
        return None
    data = shaped(_PageData, document, place)
    outages: dict[str, dict[str, list[_Outage]]] = defaultdict(lambda: defaultdict(list))
    for id, uptime in data.componentsUptime.items():
        for outage in uptime.outages:
            outages[outage.noticeId][id].append(outage)
    incidents = [
        _incident(n, n.impact == "UNDERMAINTENANCE", Detail.OUTLINE, _phases(n, outages[n.id]))
        for n in data.notices.values()
    ]
    return Feed("Instatus", incidents, True, min((i.start for i in incidents), default=None))


def _phases(notice: _Notice, outages: Mapping[str, list[_Outage]]) -> list[Phase]:
    phases: list[Phase] = []
    for id, its in outages.items():
        ends: list[Step] = [(each.to, None) for each in its if each.to]
        lasting = (each for each in its if each.to is None or each.to > each.start)
        phases += course(ends + [(e.start, trouble_in(e.status)) for e in lasting], one_line(id))
    others = (one_line(each.id) for each in notice.components if each.id not in outages)
    return phases and phases + [Phase(notice.started, None, UNRATED, id) for id in others]


def _name(named: _Component) -> str:
    if isinstance(named.name, str):
        return named.name
    return named.name.get("default") or named.name.get("en") or ""


def _incident(
    notice: _Notice, maintenance: bool, detail: Detail, phases: Sequence[Phase] = ()
) -> Incident:
    end, last = notice.resolved, notice.lastUpdate
    if maintenance and notice.duration:
        end = notice.started + round(notice.duration * MINUTE)
    # A notice shows its latest impact, which need not have been its worst.
    impact = worst([impact_of(notice.impact), *(each.impact for each in phases)])
    return incident(
        *(notice.id, _name(notice), impact, notice.started, end),
        updates=[update(last.createdAt, notice.status, last.message)] if last else [],
        components=(component(each.id, _name(each)) for each in notice.components),
        url=notice.url,
        maintenance=maintenance,
        detail=detail,
        phases=phases,
    )

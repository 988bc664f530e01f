"""Better Stack's `index.json`, in which reports, updates and resources are joined by id."""

from typing import Any, TypeVar

from pydantic import AliasPath, Field

from vendorwatch.status.formats.common import (
    Posted,
    component,
    impact_of,
    incident,
    trouble_in,
    update,
)
from vendorwatch.status.incidents import IMPACTS, UNRATED, Feed, Incident, Phase, worst
from vendorwatch.status.phases import by_component
from vendorwatch.util.formatting import one_line
from vendorwatch.util.json_shapes import Time, shaped

Part = TypeVar("Part")


class _Affected(Posted, coerce_numbers_to_str=True):
    status_page_resource_id: str
    status: str


class _Update(Posted):
    message: str | None = None
    published_at: Time
    affected_resources: list[_Affected] = []

    @property
    def state(self) -> str:
        states = {each.status for each in self.affected_resources}
        ailing = sorted(states - {"resolved"} or states)
        return max(ailing, key=lambda each: IMPACTS.index(impact_of(each)), default="update")


class _Report(Posted):
    title: str
    report_type: str = "manual"
    starts_at: Time
    ends_at: Time | None = None
    aggregate_state: str = ""
    affected_resources: list[_Affected] = []


class _Resource(Posted):
    public_name: str


class _Link(Posted, coerce_numbers_to_str=True):
    id: str


class _Included(_Link):
    type: str
    attributes: dict[str, Any] = {}
    updates: list[_Link] = Field(
        [], validation_alias=AliasPath("relationships", "status_updates", "data")
    )


class _Index(Posted):
    made_at: Time | None = Field(
        None, validation_alias=AliasPath("data", "attributes", "updated_at")
    )
    included: list[_Included] = []


def read_index(document: Any, place: object) -> Feed | None:
    about = document.get("data") if isinstance(document, dict) else None
    if not isinstance(about, dict) or about.get("type") != "status_page":
        return None
    index = shaped(_Index, document, place)

    def all_of(kind: str, shape: type[Part]) -> dict[str, Part]:
        parts = {each.id: each.attributes for each in index.included if each.type == kind}
        return shaped(dict[str, shape], parts, f"{place}: {kind}")  # type: ignore[valid-type]

    names = {id: r.public_name for id, r in all_of("status_page_resource", _Resource).items()}
    updates, reports = all_of("status_update", _Update), all_of("status_report", _Report)
    incidents = []
    for report in index.included:
        if report.type == "status_report":
            its_updates = [updates[link.id] for link in report.updates if link.id in updates]
            incidents.append(_incident(report.id, reports[report.id], its_updates, names))
    since = min((each.start for each in incidents if each.start <= each.revised_at), default=None)
    components = [component(*each) for each in names.items()]
    return Feed("Better Stack", incidents, True, since, index.made_at, components)


def _incident(id: str, report: _Report, updates: list[_Update], names: dict[str, str]) -> Incident:
    affected = [a for each in updates for a in each.affected_resources] + report.affected_resources
    end = report.ends_at
    if end is None and report.aggregate_state == "resolved":
        # A report written by hand keeps no end. It is the update that resolved it for good.
        ailing = [each.published_at for each in updates if each.state not in ("resolved", "update")]
        last_ailing = max(ailing, default=0)
        later = [each for each in updates if each.published_at > last_ailing]
        resolving = [each.published_at for each in later if each.state == "resolved"]
        last = max((each.published_at for each in updates), default=report.starts_at)
        end = min(resolving, default=last)
    posted = min((each.published_at for each in updates), default=None)
    maintenance = report.report_type == "maintenance"
    resources = (each.status_page_resource_id for each in affected)
    return incident(
        *(id, report.title, worst(impact_of(each.status) for each in affected)),
        *(report.starts_at, end),
        updates=(update(each.published_at, each.state, each.message) for each in updates),
        components=(component(each, names.get(each)) for each in resources),
        maintenance=maintenance,
        announced=posted if maintenance else None,
        posted=posted,
        phases=_phases(report, updates),
    )


def _phases(report: _Report, updates: list[_Update]) -> list[Phase]:
    def states(affected: list[_Affected]) -> dict[str, str | None]:
        return {one_line(a.status_page_resource_id): trouble_in(a.status) for a in affected}

    # They come in no order. Of two at the same instant, one that resolves is taken to be the later.
    ordered = sorted(updates, key=lambda each: (each.published_at, each.state == "resolved"))
    told = [(each.published_at, states(each.affected_resources)) for each in ordered]
    named = {id for _, its in told for id in its}
    # Of a resource that no update names, there is only the state that the report gives it.
    others = {
        id: state for id, state in states(report.affected_resources).items() if id not in named
    }
    reports = told if named else [(report.starts_at, others)]
    return by_component(reports, report.starts_at, {id: s or UNRATED for id, s in others.items()})

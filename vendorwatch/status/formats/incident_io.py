"""incident.io's Atom and RSS, and its pages' own data. Its `incidents.json` is Statuspage's."""

import re
from collections import defaultdict
from typing import Annotated, Any

from pydantic import AliasPath, BeforeValidator, Field

from vendorwatch.status.formats import common
from vendorwatch.status.formats.syndication import Channel, Entry
from vendorwatch.status.incidents import Detail, Feed, Incident, Phase, worst
from vendorwatch.util.json_shapes import Time, shaped

_STATUS = re.compile(r"\s*<b>Status: ([^<]*)</b>")
_MaybeTime = Annotated[Time | None, BeforeValidator(lambda at: None if at == "$undefined" else at)]


class _Impact(common.Posted):
    component_id: str
    status_page_incident_id: str
    status: str
    start_at: Time
    end_at: _MaybeTime = None


class _Named(common.Posted):
    id: str
    name: str


class _Link(_Named):
    permalink: str | None = None
    published_at: _MaybeTime = None


class _PageData(common.Posted):
    component_impacts: list[_Impact]
    incident_links: list[_Link] = []
    components: list[_Named] = []
    now: Time | None = Field(None, validation_alias=AliasPath("initialNow", "isoDate"))


def read_page_data(document: Any, place: object) -> Feed | None:
    if not isinstance(document, dict) or "component_impacts" not in document:
        return None
    data = shaped(_PageData, document, place)
    names = {each.id: each.name for each in data.components}
    links = {each.id: each for each in data.incident_links}
    impacts: dict[str, list[_Impact]] = defaultdict(list)
    for each in data.component_impacts:
        impacts[each.status_page_incident_id].append(each)
    incidents = [
        _from_impacts(links.get(id) or _Link(id=id, name="Incident"), its, names)
        for id, its in impacts.items()
    ] + [
        common.incident(id, link.name, "none", at, at, url=link.permalink, detail=Detail.OUTLINE)
        for id, link in links.items()
        if id not in impacts and (at := link.published_at)
    ]
    since = min((each.admitted.end for each in incidents), default=None)
    components = [common.component(*each) for each in names.items()]
    return Feed("incident.io", incidents, True, since, data.now, components)


def _from_impacts(link: _Link, impacts: list[_Impact], names: dict[str, str]) -> Incident:
    ends = [each.end_at for each in impacts if each.end_at]
    return common.incident(
        *(link.id, link.name, worst(common.impact_of(each.status) for each in impacts)),
        *(min(each.start_at for each in impacts), max(ends) if len(ends) == len(impacts) else None),
        components=(
            common.component(each.component_id, names.get(each.component_id)) for each in impacts
        ),
        url=link.permalink,
        maintenance=all("maintenance" in each.status for each in impacts),
        detail=Detail.OUTLINE,
        phases=(
            Phase(each.start_at, each.end_at, impact, common.component(each.component_id).id)
            for each in impacts
            if (impact := common.trouble_in(each.status))
        ),
    )


def read_channel(channel: Channel) -> Feed | None:
    """Each entry is an incident's latest update, so one reading shows no duration."""
    if channel.generator != "incident.io" and not any(
        _STATUS.match(entry.markup) for entry in channel.entries
    ):
        return None
    return Feed("incident.io", list(map(_glimpse, channel.entries)), made_at=channel.made_at)


def _glimpse(entry: Entry) -> Incident:
    heading = _STATUS.match(entry.markup)
    status = heading[1].lower() if heading else "update"
    said, _, listed = entry.markup[heading.end() if heading else 0 :].partition(
        "<b>Affected components</b>"
    )
    affected = re.findall(r"<li>([^<]*) \(([^<()]*)\)</li>", listed)
    # By the time it is resolved every component is operational, which says nothing of the impact.
    impacts = (common.impact_of(state) for _, state in affected if state != "Operational")
    is_over = bool(re.search("resolved|complete", status))
    states = [(common.component(common.text_of(name)), state) for name, state in affected]
    phases = [
        Phase(entry.at, None, impact, each.id)
        for each, state in states
        if (impact := common.trouble_in(state))
    ]
    return common.incident(
        *(entry.key, entry.title, worst(impacts), entry.at, entry.at if is_over else None),
        updates=[common.update(entry.at, status, common.text_of(said))],
        components=(each for each, _ in states),
        url=entry.link.replace("//incidents", "/incidents"),
        maintenance=bool(re.search("maintenance|scheduled|progress|complete", status)),
        detail=Detail.GLIMPSE,
        phases=[*phases, Phase(entry.at, None, "none")] if states and not is_over else [],
    )

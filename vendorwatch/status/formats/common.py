"""What the readers share: making an incident out of a vendor's untrusted text."""

import html
import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, model_validator

from vendorwatch.sla.spans import Spans
from vendorwatch.status.incidents import UNRATED, Component, Detail, Incident, Phase, Update
from vendorwatch.status.phases import while_resolved, with_phases
from vendorwatch.util.formatting import one_line
from vendorwatch.util.instants import Instant

_MAX_UPDATE_CHARACTERS = 20_000
# What pages call a component's state, as the impact that Statuspage would derive from it.
_MOST_RESOLUTIONS = 20  # each one cuts every phase in two
_IMPACTS = {
    "operational": "none",
    "degraded": "minor",
    "degradedperformance": "minor",
    "minoroutage": "minor",
    "partialoutage": "major",
    "downtime": "major",
    "majoroutage": "critical",
    "fulloutage": "critical",
}


class Posted(BaseModel):
    """A part of a feed. Pages differ in whether they leave an empty field out or write null."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


def impact_of(state: str) -> str:
    return _IMPACTS.get(re.sub(r"[\W_]", "", state.lower()), UNRATED)


def trouble_in(state: str) -> str | None:
    """The impact of a component's state. None if it works, or is under maintenance."""
    is_well = re.search("^operational|resolved|maintenance", state, re.I)
    return None if is_well else impact_of(state)


def resolved_time(updates: Iterable[Update]) -> Spans:
    """On pages that use Statuspage's words. An "update" leaves the status as it was."""
    again = ("investigating", "identified", "monitoring")
    return while_resolved(updates, ("resolved", "postmortem"), again)


def text_of(markup: str) -> str:
    spaced = re.sub(r"<(br|/p|/div|/li|/h\d)\b[^<>]*>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", spaced)).split())


def update(at: Instant, status: str, text: str | None) -> Update:
    return Update(at, one_line(status).lower(), one_line(text or "", _MAX_UPDATE_CHARACTERS))


def component(id: str, name: str | None = None) -> Component:
    return Component(one_line(id), one_line(name or id))


def incident(
    id: str,
    title: str,
    impact: str,
    start: Instant,
    end: Instant | None,
    *,
    updates: Iterable[Update] = (),
    components: Iterable[Component] = (),
    regions: Iterable[str] = (),
    url: str | None = None,
    edited: Instant | None = None,
    detail: Detail = Detail.FULL,
    phases: Iterable[Phase] = (),
    resolved: Spans | None = None,
    **others: Any,
) -> Incident:
    if resolved and len(resolved) > _MOST_RESOLUTIONS:
        raise ValueError(f"{one_line(id)} is resolved and reopened over {_MOST_RESOLUTIONS} times")
    ordered = tuple(sorted(updates, key=lambda each: each.at))
    edits = [at for at in (edited, *(each.at for each in ordered)) if at]
    whole = Incident(
        id=one_line(id),
        title=one_line(title),
        impact=one_line(impact).lower(),
        start=start,
        end=None if end is None else max(start, end),
        revised_at=max(edits, default=end or start),
        url=one_line(url) if url else None,
        components=tuple(sorted(set(components), key=lambda each: (each.name, each.id))),
        updates=ordered,
        regions=tuple(sorted({one_line(each).casefold() for each in regions})),
        detail=detail.value,
        **others,
    )
    return with_phases(whole, phases, less=resolved)

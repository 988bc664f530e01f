"""Incidents as a vendor posted them, whatever the format of its page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

from vendorwatch.config.status_page import StatusPage
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline
from vendorwatch.util.instants import Instant, from_iso, iso

UNRATED = "unrated"  # the impact, where a feed gives none
IMPACTS = (UNRATED, "none", "minor", "major", "critical")
GLOBAL = "global"  # the region that is part of every other
FOREVER = 2**62
_WORKED = ("in progress", "in_progress", "verifying", "completed")
_TIMES = ("start", "end", "revised_at", "announced", "posted", "deleted")


class Detail(IntEnum):
    """How much of an incident a feed tells."""

    GLIMPSE = 0  # only its latest update
    OUTLINE = 1  # its start and end
    FULL = 2


@dataclass(frozen=True)
class Component:
    id: str
    name: str
    other_names: tuple[str, ...] = ()  # that the same id has had


@dataclass(frozen=True)
class Update:
    at: Instant
    status: str
    text: str


@dataclass(frozen=True)
class Phase:
    """A stretch of an incident in which a component, or the whole of it, had one impact."""

    start: Instant
    end: Instant | None  # None if it lasts as long as the incident
    impact: str
    component: str | None = None  # its id
    regions: tuple[str, ...] = ()  # or else the incident's

    @property
    def span(self) -> Span:
        return Span(self.start, FOREVER if self.end is None else self.end)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"start": iso(self.start), "end": self.end and iso(self.end)}

    @classmethod
    def from_json(cls, shown: dict[str, Any]) -> Self:
        start, end = from_iso(shown["start"]), shown["end"] and from_iso(shown["end"])
        return cls(start, end, shown["impact"], shown["component"], tuple(shown["regions"]))


@dataclass(frozen=True)
class Incident:
    id: str
    title: str
    impact: str  # at its worst
    start: Instant
    end: Instant | None  # None while it is open
    revised_at: Instant  # when the vendor last edited it
    maintenance: bool = False
    url: str | None = None
    components: tuple[Component, ...] = ()
    updates: tuple[Update, ...] = ()  # oldest first
    announced: Instant | None = None  # when maintenance was first posted, if the feed says
    posted: Instant | None = None  # when it first appeared, which may be long after its start
    deleted: Instant | None = None  # when it was found to be gone from the page
    regions: tuple[str, ...] = ()
    detail: int = Detail.FULL.value
    # Empty if the feed does not say when the impact changed. Then it is the same throughout.
    phases: tuple[Phase, ...] = ()

    @property
    def admitted(self) -> Span:
        """From its start to its end, or to the last update of an open one."""
        last_word = self.updates[-1].at if self.updates else self.start
        return Span(self.start, max(self.start, last_word if self.end is None else self.end))

    @property
    def extent(self) -> Span:
        """All the time that it may have lasted."""
        return Span(self.start, FOREVER if self.end is None else self.end)

    @property
    def down(self) -> Spans:
        """The time in its phases. To leave out those that do not count, see `as_seen_under`."""
        return Spans(each.span for each in self._phases).within(self.admitted)

    @property
    def is_by_component(self) -> bool:
        """If not, its phases are those of every component that it lists."""
        return any(each.component for each in self.phases)

    def bears_on(self, span: Span) -> bool:
        return self.start < span.end and (self.end is None or self.end > span.start)

    def concerns(self, page: StatusPage) -> bool:
        """Whether it is about the components and regions that the user has chosen."""
        return self.is_near(page) and (not page.components or bool(self._chosen(page)))

    def may_concern(self, page: StatusPage) -> bool:
        """One that names no component could be about any."""
        return self.concerns(page) or (not self.components and self.is_near(page))

    def is_near(self, page: StatusPage) -> bool:
        return _may_lie_in(self.regions, page)

    def is_placed_in(self, page: StatusPage) -> bool:
        """Whether the feed says that it was in a chosen region or global. Silence does not."""
        if named := {*self.regions, *(r for each in self.phases for r in each.regions)}:
            return self.is_near(page) and bool(named & _regions_of(page))
        # A page with no field for regions may have a component for each: "API (us-east-1)".
        words = "|".join(map(re.escape, page.regions))
        names = [each.name for each in self._chosen(page)]
        placed = (re.search(rf"(?<![\w-])({words})(?![\w-])", name, re.I) for name in names)
        return bool(words and names) and all(placed)

    def counts_under(self, page: StatusPage) -> bool:
        return bool(self._counted(page))

    def as_seen_under(self, page: StatusPage) -> Self:
        """One that `counts_under` the page, with only the phases that count."""
        return replace(self, phases=self._counted(page)) if self.phases else self

    def in_doubt_under(self, page: StatusPage) -> Spans:
        """The time that might count, had the feed given an impact or components."""
        if self.maintenance or not self.may_concern(page):
            return Spans()
        might = {each for each in self._about(page) if each.impact in (UNRATED, *page.impacts)}
        return Spans(each.span for each in might - {*self._counted(page)}).within(self.extent)

    @property
    def _phases(self) -> tuple[Phase, ...]:
        return self.phases or (Phase(self.start, self.end, self.impact),)

    def _chosen(self, page: StatusPage) -> list[Component]:
        wanted = {name.casefold() for name in page.components}
        return [
            each
            for each in self.components
            if not wanted
            or wanted & {t.casefold() for t in (each.id, each.name, *each.other_names)}
        ]

    def _about(self, page: StatusPage) -> list[Phase]:
        near = [each for each in self._phases if _may_lie_in(each.regions, page)]
        if not (page.components and self.components and self.is_by_component):
            return near
        ids = {each.id for each in self._chosen(page)}
        return [each for each in near if each.component in ids]

    def _counted(self, page: StatusPage) -> tuple[Phase, ...]:
        if self.maintenance or not self.concerns(page):
            return ()
        # Whatever a vendor posts without a rating is taken to be minor at least.
        counted = {*page.impacts, UNRATED} if "minor" in page.impacts else page.impacts
        return tuple(each for each in self._about(page) if each.impact in counted)

    def to_json(self) -> dict[str, Any]:
        shown = asdict(replace(self, phases=()))
        del shown["phases"]  # left out unless it has some, so that older hashes stay as they are
        times = {name: shown[name] and iso(shown[name]) for name in _TIMES}
        updates = [asdict(update) | {"at": iso(update.at)} for update in self.updates]
        phases = {"phases": [each.to_json() for each in self.phases]} if self.phases else {}
        return shown | times | {"updates": updates} | phases

    @classmethod
    def from_json(cls, shown: dict[str, Any]) -> Self:
        fields: dict[str, Any] = shown | {
            **{name: shown[name] and from_iso(shown[name]) for name in _TIMES},
            "regions": tuple(shown["regions"]),
            "phases": tuple(map(Phase.from_json, shown.get("phases", ()))),
            "components": tuple(
                Component(each["id"], each["name"], tuple(each["other_names"]))
                for each in shown["components"]
            ),
            "updates": tuple(
                Update(from_iso(each["at"]), each["status"], each["text"])
                for each in shown["updates"]
            ),
        }
        return cls(**fields)


@dataclass(frozen=True)
class Feed:
    format: str
    incidents: list[Incident]
    # A history lists every incident since this time. A list of what is open now vouches for none.
    is_history: bool = False
    since: Instant | None = None
    made_at: Instant | None = None  # the feed's own date
    components: list[Component] = field(default_factory=list)  # all that the page has

    @property
    def as_of(self) -> Instant:
        """The latest time at which the feed is known to have been true."""
        times = [i.admitted.end for i in self.incidents if not i.maintenance]
        # Maintenance to come may be dated by its plan, which says nothing of the feed's age.
        times += [
            i.revised_at
            for i in self.incidents
            if i.maintenance
            and (i.revised_at < i.start or any(u.status in _WORKED for u in i.updates))
        ]
        return max([self.made_at or 0, *times])

    @property
    def covers(self) -> Span | None:
        """The period for which the feed lists every incident."""
        return Span(self.since, max(self.since, self.as_of)) if self.since else None


def _regions_of(page: StatusPage) -> set[str]:
    return {GLOBAL, *map(str.casefold, page.regions)}


def _may_lie_in(regions: Sequence[str], page: StatusPage) -> bool:
    return not page.regions or not regions or not _regions_of(page).isdisjoint(regions)


def worst(impacts: Iterable[str]) -> str:
    return max((each for each in impacts if each in IMPACTS), key=IMPACTS.index, default=UNRATED)


def timeline_of_incidents(incidents: Sequence[Incident], listed: Timeline, reach: Span) -> Timeline:
    """`listed` is up wherever the history is complete. After an open incident, all is unknown."""
    down = listed.down | Spans.union(incident.down for incident in incidents)
    unresolved = Spans((each.admitted.end, reach.end) for each in incidents if each.end is None)
    return Timeline(up=listed.up - down - unresolved, down=down)

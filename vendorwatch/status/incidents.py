"""Incidents as a vendor posted them, whatever the format of its page."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any, Self

from vendorwatch.config.status_page import StatusPage
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline
from vendorwatch.util.instants import Instant, from_iso, iso

UNRATED = "unrated"  # the impact, where a feed gives none
IMPACTS = (UNRATED, "none", "minor", "major", "critical")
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
class Incident:
    id: str
    title: str
    impact: str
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

    @property
    def admitted(self) -> Span:
        """The time down. An open incident is down until its last update."""
        last_word = self.updates[-1].at if self.updates else self.start
        return Span(self.start, max(self.start, last_word if self.end is None else self.end))

    def bears_on(self, span: Span) -> bool:
        return self.start < span.end and (self.end is None or self.end > span.start)

    def concerns(self, page: StatusPage) -> bool:
        """Whether it is about the components and regions that the user has chosen."""
        wanted = {name.casefold() for name in page.components}
        listed = {t.casefold() for c in self.components for t in (c.id, c.name, *c.other_names)}
        return self.is_near(page) and (not wanted or bool(wanted & listed))

    def may_concern(self, page: StatusPage) -> bool:
        """One that names no component could be about any."""
        return self.concerns(page) or (not self.components and self.is_near(page))

    def is_near(self, page: StatusPage) -> bool:
        regions = {"global", *map(str.casefold, page.regions)}
        return not page.regions or not self.regions or bool(regions & set(self.regions))

    def counts_under(self, page: StatusPage) -> bool:
        # Whatever a vendor posts without a rating is taken to be minor at least.
        rated = self.impact in page.impacts or (self.impact == UNRATED and "minor" in page.impacts)
        return not self.maintenance and rated and self.concerns(page)

    def to_json(self) -> dict[str, Any]:
        shown = asdict(self)
        times = {name: shown[name] and iso(shown[name]) for name in _TIMES}
        updates = [asdict(update) | {"at": iso(update.at)} for update in self.updates]
        return shown | times | {"updates": updates}

    @classmethod
    def from_json(cls, shown: dict[str, Any]) -> Self:
        fields: dict[str, Any] = shown | {
            **{name: shown[name] and from_iso(shown[name]) for name in _TIMES},
            "regions": tuple(shown["regions"]),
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


def worst(impacts: Iterable[str]) -> str:
    return max((each for each in impacts if each in IMPACTS), key=IMPACTS.index, default=UNRATED)


def timeline_of_incidents(incidents: Sequence[Incident], listed: Timeline, reach: Span) -> Timeline:
    """`listed` is up wherever the history is complete. After an open incident, all is unknown."""
    down = listed.down | Spans(incident.admitted for incident in incidents)
    unresolved = Spans((each.admitted.end, reach.end) for each in incidents if each.end is None)
    return Timeline(up=listed.up - down - unresolved, down=down)

"""Incidents as a vendor posted them, whatever the format of its page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from vendorwatch.config.vendor import StatusPage
from vendorwatch.instants import Instant, from_iso, iso
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline


@dataclass(frozen=True)
class Component:
    id: str
    name: str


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

    @property
    def admitted(self) -> Span:
        """The time down. An open incident is down until its last update."""
        last_word = self.updates[-1].at if self.updates else self.start
        return Span(self.start, max(self.start, last_word if self.end is None else self.end))

    def bears_on(self, span: Span) -> bool:
        return self.start < span.end and (self.end is None or self.end > span.start)

    def counts_under(self, page: StatusPage) -> bool:
        wanted = {name.casefold() for name in page.components}
        listed = {text.casefold() for each in self.components for text in (each.id, each.name)}
        on_topic = not wanted or bool(wanted & listed)
        return not self.maintenance and self.impact in page.impacts and on_topic

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "start": iso(self.start),
            "end": None if self.end is None else iso(self.end),
            "revised_at": iso(self.revised_at),
            "announced": None if self.announced is None else iso(self.announced),
            "updates": [asdict(update) | {"at": iso(update.at)} for update in self.updates],
        }

    @classmethod
    def from_json(cls, shown: dict[str, Any]) -> Self:
        fields: dict[str, Any] = shown | {
            "start": from_iso(shown["start"]),
            "end": shown["end"] and from_iso(shown["end"]),
            "revised_at": from_iso(shown["revised_at"]),
            "announced": shown["announced"] and from_iso(shown["announced"]),
            "components": tuple(Component(**each) for each in shown["components"]),
            "updates": tuple(
                Update(from_iso(each["at"]), each["status"], each["text"])
                for each in shown["updates"]
            ),
        }
        return cls(**fields)


@dataclass(frozen=True)
class Feed:
    incidents: list[Incident]
    covers: Span | None  # the period for which the feed lists every incident


def timeline_of_incidents(incidents: Sequence[Incident], listed: Timeline, reach: Span) -> Timeline:
    """`listed` is up wherever the history is complete. After an open incident, all is unknown."""
    down = listed.down | Spans(incident.admitted for incident in incidents)
    unresolved = Spans((each.admitted.end, reach.end) for each in incidents if each.end is None)
    return Timeline(up=listed.up - down - unresolved, down=down)

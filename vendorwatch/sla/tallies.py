"""Counts of events, and of the bad ones among them: the evidence for every rate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from probes.observation import Outcome
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.util.instants import Instant


class Tally(NamedTuple):
    start: Instant
    end: Instant
    total: int
    bad: int
    sampled: bool = False  # single checks, and not a count of all requests
    uncorroborated: bool = False

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True)
class Counts:
    """One series' tallies, and the time for which they speak."""

    tallies: Sequence[Tally] = ()
    seen: Spans = field(default_factory=Spans)

    def excusing(self, spans: Spans) -> "Counts":
        """A tally that only touches `spans` is excused whole, as its bad events may lie there."""
        tallies = [
            t._replace(bad=0) if t.bad and spans.touches(t.span) else t for t in self.tallies
        ]
        return replace(self, tallies=tallies)

    def corrected(self, span: Span, outcome: Outcome) -> "Counts":
        """A person's word can take failures away. It adds no events."""
        stated = Spans([span])
        if outcome is Outcome.UNKNOWN:
            kept = [each for each in self.tallies if not stated.covers(each.span)]
            return Counts(kept, self.seen - stated).excusing(stated)
        return self.excusing(stated) if outcome is Outcome.OK else self

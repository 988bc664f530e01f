"""Sets of instants, as sorted half-open intervals."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from vendorwatch.instants import Instant


class Span(NamedTuple):
    start: Instant
    end: Instant

    @property
    def length(self) -> int:
        return self.end - self.start

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Spans:
    """Immutable. Intervals that touch or overlap are merged, and empty ones dropped."""

    __slots__ = ("_spans",)

    def __init__(self, intervals: Iterable[Sequence[Instant]] = ()) -> None:
        merged: list[list[Instant]] = []
        for start, end in sorted(map(tuple, intervals)):
            if start >= end:
                continue
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            else:
                merged.append([start, end])
        self._spans = [Span(start, end) for start, end in merged]

    @classmethod
    def union(cls, sets: Iterable["Spans"]) -> "Spans":
        return cls(chain.from_iterable(sets))

    @property
    def length(self) -> int:
        return sum(span.length for span in self._spans)

    def within(self, bounds: Span) -> "Spans":
        return Spans(self._clipped(bounds))

    def touches(self, span: Span) -> bool:
        return bool(self._clipped(span))

    def covers(self, span: Span) -> bool:
        return self._clipped(span) == [span]

    def first(self, length: int) -> "Spans":
        """The earliest `length` of it."""
        kept = []
        for start, end in self:
            kept.append((start, min(end, start + length)))
            length = max(0, length - (end - start))
        return Spans(kept)

    def __or__(self, other: "Spans") -> "Spans":
        return Spans.union([self, other])

    def __and__(self, other: "Spans") -> "Spans":
        return Spans(part for span in other for part in self._clipped(span))

    def __sub__(self, other: "Spans") -> "Spans":
        left = []
        for span in self:
            start = span.start
            for hole in other._clipped(span):
                left.append((start, hole.start))
                start = hole.end
            left.append((start, span.end))
        return Spans(left)

    def __contains__(self, instant: Instant) -> bool:
        return bool(self._clipped(Span(instant, instant + 1)))

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: int) -> Span:
        return self._spans[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spans) and self._spans == other._spans

    def __hash__(self) -> int:
        return hash(tuple(self._spans))

    def __repr__(self) -> str:
        return f"Spans({[tuple(span) for span in self]})"

    def _clipped(self, bounds: Span) -> list[Span]:
        first = bisect_right(self._spans, bounds.start, key=lambda span: span.end)
        last = bisect_left(self._spans, bounds.end, key=lambda span: span.start)
        return [
            Span(max(start, bounds.start), min(end, bounds.end))
            for start, end in self._spans[first:last]
        ]

"""Grouping tallies: into periods of a fixed length, and into unbroken runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from vendorwatch.sla.reading import Events
from vendorwatch.sla.spans import Spans
from vendorwatch.sla.tallies import Tally


def in_buckets(tallies: Iterable[Tally], origin: int, length: int) -> tuple[list[Tally], Spans]:
    """One tally for each bucket that has events, and the time of bad events that fit in none.

    Where a bucket has a count of all requests, single checks are left out of it.
    """
    held: dict[int, list[Tally]] = defaultdict(list)
    straddling = []
    for tally in tallies:
        start = tally.start - (tally.start - origin) % length
        if tally.end > start + length:
            straddling.append(tally)
        elif tally.total:
            held[start].append(tally)
    # The straddling requests would change the rate of every bucket that they touch.
    unsure = Spans(each.span for each in straddling if each.total)
    unplaced = [each.span for each in straddling if each.bad]
    buckets = []
    for start, parts in sorted(held.items()):
        parts = [each for each in parts if not each.sampled] or parts
        total, bad = events_of(parts)
        doubted = any(each.uncorroborated for each in parts)
        bucket = Tally(start, start + length, total, bad, parts[0].sampled, doubted)
        if bad and unsure.touches(bucket.span):
            unplaced.append(bucket.span)
        else:
            buckets.append(bucket)
    return buckets, Spans(unplaced)


def events_of(tallies: Sequence[Tally]) -> Events:
    return Events(sum(each.total for each in tallies), sum(each.bad for each in tallies))


def runs_of(tallies: Iterable[Tally], gap: int) -> list[list[Tally]]:
    """Groups tallies, given in order, that lie no further apart than `gap`."""
    runs: list[list[Tally]] = []
    for tally in tallies:
        if runs and tally.start - runs[-1][-1].end <= gap:
            runs[-1].append(tally)
        else:
            runs.append([tally])
    return runs

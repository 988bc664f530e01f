"""From the versions of one incident to what the vendor says now, and what it has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from vendorwatch.status.incidents import IMPACTS, UNRATED, Detail, Incident
from vendorwatch.util.formatting import length
from vendorwatch.util.instants import MINUTE, Instant, iso


class Version(NamedTuple):
    seen: Instant  # when the page is known to have said this
    incident: Incident


@dataclass(frozen=True)
class Edit:
    incident: str  # its id
    title: str
    kind: str  # shortened, downgraded, relabelled or deleted
    seen: Instant
    detail: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"seen": iso(self.seen)}


def current(versions: Sequence[Version]) -> Incident:
    """The newest version from the fullest feed, completed from thinner feeds. Oldest come first."""
    told = [version.incident for version in versions]
    # A later version replaces an earlier one, but glimpses add up.
    fullest = [[each for each in told if each.detail == detail][-1:] for detail in Detail]
    glimpses = [each for each in told if each.detail == Detail.GLIMPSE]
    best, *others = *fullest[Detail.FULL], *fullest[Detail.OUTLINE], *glimpses
    for other in others:
        best = _completed(best, other)
    if best.deleted and best.end is None:
        return replace(best, end=best.admitted.end)
    return best


def _completed(best: Incident, other: Incident) -> Incident:
    texts = {each.at // MINUTE: each.text for each in other.updates}
    updates = [replace(u, text=u.text or texts.get(u.at // MINUTE, "")) for u in best.updates]
    known = best.updates[-1].at // MINUTE if best.updates else 0
    return replace(
        best,
        end=other.end and max(best.start, other.end) if best.end is None else best.end,
        impact=other.impact if best.impact == UNRATED else best.impact,
        url=best.url or other.url,
        components=best.components or other.components,
        updates=(*updates, *(each for each in other.updates if each.at // MINUTE > known)),
    )


def edits_in(versions: Sequence[Version]) -> Iterator[Edit]:
    """Changes in the vendor's favour. Feeds round differently, so only like is set against like."""
    for detail in (Detail.OUTLINE, Detail.FULL):
        alike = (version for version in versions if version.incident.detail == detail)
        for (_, before), (seen, after) in pairwise(alike):
            for kind, said in _changes(before, after):
                yield Edit(after.id, after.title, kind, seen, said)


def _changes(before: Incident, after: Incident) -> Iterator[tuple[str, str]]:
    lasted, lasts = before.admitted.length, after.admitted.length
    if after.deleted and not before.deleted:
        yield "deleted", f"it had lasted {length(lasted)}"
    if before.maintenance:
        return
    if after.maintenance:
        yield "relabelled", "from an incident to maintenance"
    elif lasted - lasts >= MINUTE:
        yield "shortened", f"from {length(lasted)} to {length(lasts)}"
    rated = IMPACTS[1:]
    if after.impact in rated and before.impact in rated[rated.index(after.impact) + 1 :]:
        yield "downgraded", f"from {before.impact} to {after.impact}"

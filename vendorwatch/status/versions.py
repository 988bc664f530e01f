"""From the versions of one incident to what the vendor says now, and what it has changed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from vendorwatch.sla.spans import Span, Spans
from vendorwatch.status.incidents import FOREVER, IMPACTS, UNRATED, Detail, Incident, Phase, worst
from vendorwatch.status.phases import phase, with_phases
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
    if any(each.phases for each in glimpses):
        glimpses = [_added_up(glimpses, fullest[Detail.FULL] or fullest[Detail.OUTLINE])]
    best, *others = *fullest[Detail.FULL], *fullest[Detail.OUTLINE], *glimpses
    for other in others:
        best = _completed(best, other)
    if best.deleted and best.end is None:
        return replace(best, end=best.admitted.end)
    return best


def _added_up(glimpses: list[Incident], fuller: list[Incident]) -> Incident:
    """Each shows the impact from one update until the next."""
    whole = replace(
        reduce(_filled_in, glimpses),
        start=min(each.start for each in (*glimpses, *fuller)),
        end=glimpses[-1].end,
        impact=worst(each.impact for each in (*glimpses, *fuller)),
        components=tuple(dict.fromkeys(c for each in glimpses for c in each.components)),
    )
    shown = {each.phases[0].start if each.phases else each.revised_at: each for each in glimpses}
    if whole.components:
        return with_phases(whole, _of_components(whole, shown, fuller))
    # With only one impact to show, the first glimpse speaks for the time before it too.
    times = sorted(shown)
    spans = zip(times, pairwise([whole.start, *times[1:], FOREVER]), strict=True)
    phases = (phase(Span(*span), shown[at].impact) for at, span in spans if shown[at].end is None)
    return with_phases(whole, phases)


def _of_components(
    whole: Incident, shown: dict[Instant, Incident], fuller: list[Incident]
) -> Iterator[Phase]:
    """After an update that came and went between two polls, no component's state is known."""
    updates = [*sorted(u.at for each in fuller for u in each.updates), FOREVER]
    seen = []
    for at, following in pairwise([*sorted(shown), FOREVER]):
        next_update = updates[bisect_right(updates, at + MINUTE)]  # feeds round differently
        span = Span(at, next_update if next_update < following - MINUTE else following)
        if shown[at].phases or shown[at].end is not None:
            yield from (phase(span, each.impact, each.component) for each in shown[at].phases)
            seen.append(span)
    for span in Spans([whole.extent]) - Spans(seen):
        yield phase(span, worst(each.impact for each in fuller))
        yield from (phase(span, UNRATED, each.id) for each in whole.components)


def _completed(best: Incident, other: Incident) -> Incident:
    whole = _filled_in(best, other)
    if best.is_by_component or not other.phases:
        return whole
    if other.is_by_component:
        components = tuple(dict.fromkeys((*best.components, *other.components)))
        whole = replace(whole, components=components)
    breaks = Spans([best.extent]) - Spans(each.span for each in best.phases)
    return with_phases(whole, other.phases, less=breaks if best.phases else None)


def _filled_in(best: Incident, other: Incident) -> Incident:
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


def _was_misread(before: Incident, after: Incident) -> bool:
    """An earlier release took some closing posts for plain updates, and so ran on past them."""
    closing = (replace(u, status="update") for u in after.updates if u.status == "resolved")
    return not before.phases and any(each in before.updates for each in closing)


def is_reread(before: Incident, after: Incident) -> bool:
    """Whether `after` is the same post, of which an earlier release kept less."""

    def as_posted(each: Incident) -> Incident:
        return replace(each, phases=(), updates=tuple(replace(u, status="") for u in each.updates))

    return not before.phases and before != after and as_posted(before) == as_posted(after)


def _changes(before: Incident, after: Incident) -> Iterator[tuple[str, str]]:
    lasted, lasts = before.admitted.length, after.admitted.length
    if after.deleted and not before.deleted:
        yield "deleted", f"it had lasted {length(lasted)}"
    if before.maintenance or _was_misread(before, after):
        return
    if after.maintenance:
        yield "relabelled", "from an incident to maintenance"
    elif lasted - lasts >= MINUTE:
        yield "shortened", f"from {length(lasted)} to {length(lasts)}"
    rated = IMPACTS[1:]
    if after.impact in rated and before.impact in rated[rated.index(after.impact) + 1 :]:
        yield "downgraded", f"from {before.impact} to {after.impact}"

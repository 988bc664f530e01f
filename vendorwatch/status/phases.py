"""From what a feed says at each update to the phases of an incident."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from vendorwatch.sla.spans import Span, Spans
from vendorwatch.status.incidents import FOREVER, IMPACTS, UNRATED, Incident, Phase, Update, worst
from vendorwatch.util.instants import Instant

Step = tuple[Instant, str | None]  # the impact from then on, or None for all being well
Report = tuple[Instant, Mapping[str, str | None]]  # the same, for each component that it names

_RATED = IMPACTS[1:]


def course(
    steps: Iterable[Step], component: str | None = None, regions: tuple[str, ...] = ()
) -> Iterator[Phase]:
    """Of two steps at the same instant, the later in the list holds."""
    ordered = sorted(dict(steps).items())
    changes = [next(alike) for _, alike in groupby(ordered, key=lambda step: step[1])]
    for (start, impact), (end, _) in pairwise([*changes, (FOREVER, None)]):
        if impact:
            yield phase(Span(start, end), impact, component, regions)


def phase(
    span: Span, impact: str, component: str | None = None, regions: tuple[str, ...] = ()
) -> Phase:
    return Phase(span.start, None if span.end == FOREVER else span.end, impact, component, regions)


def by_component(
    reports: Sequence[Report], start: Instant, before: Mapping[str, str | None]
) -> list[Phase]:
    """`reports` come oldest first. `before` holds for a component until one of them names it.

    Reports in which nothing is ever wrong do not say when it was, and so give no phases.
    """
    if not any(impact for _, states in reports for impact in states.values()):
        return []
    steps: dict[str, list[Step]] = defaultdict(list)
    # The first post describes the incident from its start, which may have been backdated.
    for at, states in [(start, before), (start, reports[0][1]), *reports[1:]]:
        for id, impact in states.items():
            steps[id].append((max(start, at), impact))
    phases = [each for id, its in sorted(steps.items()) for each in course(its, id)]
    if not reports[0][1]:
        phases.append(Phase(start, next(at for at, states in reports if states), UNRATED))
    return phases


def while_resolved(
    updates: Iterable[Update], over: Collection[str], again: Collection[str]
) -> Spans:
    """From each update with a status in `over` until a later one with a status in `again`."""
    telling = (each for each in updates if each.status in over or each.status in again)
    # Times may be given to the minute. Within one, the vendor is favoured.
    ordered = sorted(telling, key=lambda each: each.status in over)
    steps = ((each.at, "none" if each.status in over else None) for each in ordered)
    return Spans(each.span for each in course(steps))


def with_phases(incident: Incident, phases: Iterable[Phase], less: Spans | None = None) -> Incident:
    """Fits them to the incident, outside of `less`. None is longer or worse than the incident."""
    given = list(phases)
    if not given or incident.maintenance:
        return incident
    during = Spans([incident.extent]) - (less or Spans())
    fitted = [
        phase(part, at_most(each.impact, incident.impact), each.component, each.regions)
        for each in given
        for part in during.within(each.span)
    ]
    peak = worst(each.impact for each in fitted)
    if incident.impact in _RATED and peak != incident.impact:
        # The vendor rated it above any of its parts. That holds for the whole, while at its worst.
        at_peak = (each for each in fitted if each.impact == peak)
        fitted += [replace(each, impact=incident.impact, component=None) for each in at_peak]
    # With no phase at all, it would count for its whole length.
    kept = dict.fromkeys(fitted) or [Phase(incident.start, incident.start, "none")]
    return replace(incident, phases=tuple(sorted(kept, key=lambda each: each.span)))


def at_most(impact: str, limit: str) -> str:
    if limit not in _RATED:
        return impact
    if impact == UNRATED:  # which stands for minor or worse
        return limit if limit in ("none", "minor") else impact
    return min(impact, limit, key=IMPACTS.index)

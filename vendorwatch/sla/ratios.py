"""The share of events that went well: attempts, timings, checkpoints or support tickets."""

import math
from collections.abc import Mapping
from fractions import Fraction

from vendorwatch.sla.buckets import in_buckets, runs_of
from vendorwatch.sla.reading import Events, Frame, Outage, Reading
from vendorwatch.sla.spans import Spans
from vendorwatch.sla.tallies import Counts, Tally
from vendorwatch.sla.terms import Clauses, Terms
from vendorwatch.sla.values import ratio
from vendorwatch.util.instants import MINUTE, millis

CONCLUSIVE_COVERAGE = Fraction(95, 100)
_FEWEST_SAMPLES = {"success_rate": 100, "latency": 100}
_SAME_STRETCH = 5 * MINUTE
_BY_CHANCE = 0.05


def fewest_samples(terms: Clauses) -> int:
    return terms.min_samples or _FEWEST_SAMPLES.get(terms.measure, 1)


def read_ratio(terms: Terms, frame: Frame, counts: Mapping[str, Counts]) -> Reading:
    tallies = sorted(tally for each in counts.values() for tally in each.tallies)
    if terms.bucket:
        buckets, _ = in_buckets(tallies, frame.window.start, millis(terms.bucket))
        tallies = [each._replace(total=1, bad=int(2 * each.bad > each.total)) for each in buckets]
    # Like excluded time, excluded events stay in the total unless the terms take them out.
    tallies = [each for each in tallies if frame.elapsed.covers(each.span)]
    if terms.denominator == "less_exclusions":
        tallies = [each for each in tallies if not frame.excluded.covers(each.span)]
    bad = [each for each in tallies if each.bad and not frame.excluded.touches(each.span)]
    events = Events(sum(each.total for each in tallies), sum(each.bad for each in bad))
    achieved = 1 - Fraction(events.bad, events.total or 1)
    seen = Spans.union(each.seen for each in counts.values())
    coverage = frame.share_of_elapsed(seen)
    is_sample = terms.measure in _FEWEST_SAMPLES
    doubts = {
        "some failures are uncorroborated, so our own network could explain them": any(
            each.uncorroborated for each in bad
        ),
        "the evidence covers under 95% of the window, and the rest could change the rate": (
            is_sample and coverage < CONCLUSIVE_COVERAGE
        ),
        "the shortfall is small enough to be chance": is_sample
        and all(each.sampled for each in tallies)
        and _chance_of(events, 1 - ratio(terms.commitment)) > _BY_CHANCE,
    }
    gap = -1 if terms.measure == "response_time" else _SAME_STRETCH
    return Reading(
        achieved=achieved,
        worst_case=achieved * frame.share_of_elapsed(seen | frame.excluded),
        seen=seen,
        series_seen={name: each.seen for name, each in counts.items()},
        outages=tuple(map(_stretch, runs_of(bad, gap))),
        period=frame.length,
        events=events,
        can_recover=True,
        too_few=events.total < fewest_samples(terms),
        doubts=tuple(doubt for doubt, applies in doubts.items() if applies),
    )


def _stretch(run: list[Tally]) -> Outage:
    events = Events(sum(each.total for each in run), sum(each.bad for each in run))
    return Outage(run[0].start, Spans(each.span for each in run), 0, events)


def _chance_of(events: Events, allowed: Fraction) -> float:
    """How often a vendor that fails at exactly the allowed rate would do this badly, or worse."""
    total, bad = events
    if bad <= allowed * total:
        return 1.0
    if not allowed:
        return 0.0
    chance = 0.0
    for count in range(bad, total + 1):
        ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
        term = math.exp(ways + count * math.log(allowed) + (total - count) * math.log(1 - allowed))
        chance += term
        if term < 1e-12:
            break
    return chance

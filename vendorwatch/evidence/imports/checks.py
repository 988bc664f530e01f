"""A list of checks, each with its time and status."""

import re
from itertools import pairwise
from statistics import median_low

from probes.observation import Outcome
from vendorwatch.errors import InputError
from vendorwatch.instants import SECOND, Instant
from vendorwatch.sla.checks import SPARSEST_INTERVAL

_OUTCOMES = {
    word: outcome
    for outcome, words in {
        Outcome.OK: "ok up success successful pass passed healthy operational online true yes 1",
        Outcome.FAILED: "failed down fail failure error outage unhealthy offline false no 0",
        Outcome.UNKNOWN: "unknown paused skipped n/a",
    }.items()
    for word in words.split()
}
_NEIGHBOURS = 3


def outcome_of(status: str) -> Outcome:
    word = re.sub(r"[.,]0+$", "", status.lower())
    if word in _OUTCOMES:
        return _OUTCOMES[word]
    if re.fullmatch(r"[1-5]\d\d", word):
        return {"4": Outcome.UNKNOWN, "5": Outcome.FAILED}.get(word[0], Outcome.OK)
    raise ValueError(f"{status!r} is not a status; expected up, down, unknown or an HTTP status")


def intervals_from_gaps(times: list[Instant], place: str) -> list[int]:
    """Each check's interval: the usual gap near it, so that a hole in the record is not one."""
    gaps = [later - earlier for earlier, later in pairwise(times)]
    if not gaps:
        raise InputError(f"{place}: one check shows no interval; give it with --every")
    intervals = []
    for index in range(len(times)):
        first = max(0, min(index - _NEIGHBOURS, len(gaps) - 2 * _NEIGHBOURS - 1))
        usual = median_low(gaps[first : first + 2 * _NEIGHBOURS + 1])
        # A monitor that checks every five minutes is often a few seconds late.
        if SPARSEST_INTERVAL < usual <= SPARSEST_INTERVAL * 1.1:
            usual = SPARSEST_INTERVAL
        intervals.append(round(usual / SECOND) * SECOND or usual)
    return intervals

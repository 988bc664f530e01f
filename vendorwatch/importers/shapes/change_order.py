"""Putting a log of changes in order, when it has a failure and a recovery at one time.

An export to the minute gives that for every short outage. The order of the rows proves nothing, as
files are reversed, sorted and pasted together, so the rows around the tie must settle it.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from probes.observation import Outcome
from vendorwatch.importers.shapes.context import Importing
from vendorwatch.util.formatting import moment
from vendorwatch.util.instants import Instant


class Change(NamedTuple):
    at: Instant
    outcome: Outcome
    lasted: int | None
    note: str
    line: int = 0


def in_order(changes: Iterable[Change], job: Importing) -> list[Change]:
    by_time = sorted(changes, key=lambda change: (change.at, change.lasted or 0))
    moments = (list(same) for _, same in groupby(by_time, key=lambda change: change.at))
    runs = [(are_tied, list(run)) for are_tied, run in groupby(moments, key=_is_a_tie)]
    ordered: list[Change] = []
    doubts = []
    for number, (are_tied, run) in enumerate(runs):
        if not are_tied:
            ordered += (change for same in run for change in same)
            continue
        before = ordered[-1].outcome if ordered else Outcome.OK
        after = runs[number + 1][1][0][0].outcome if number + 1 < len(runs) else Outcome.FAILED
        # Failures and recoveries alternate, so a pair of them leaves the state as it was.
        pairs = [{before, after}, *({change.outcome for change in tied} for tied in run)]
        is_settled = all(pair == {Outcome.OK, Outcome.FAILED} for pair in pairs)
        for tied in run:
            ordered += sorted(tied, key=lambda change: change.outcome is before)
            if not is_settled:
                doubts.append(tied[0].at)
                ordered.append(Change(tied[0].at, Outcome.UNKNOWN, None, ""))
    if doubts:
        job.warnings.append(
            f"At {moment(doubts[0])} the log has both a failure and another state, and does not "
            "show which came last. After each such time, the state is unknown until the next row."
        )
    return ordered


def _is_a_tie(same: list[Change]) -> bool:
    """Of changes at one time, the one that lasted longest came last."""
    failures = sum(change.outcome is Outcome.FAILED for change in same)
    if failures in (0, len(same)):
        return False
    return any(change.lasted is None for change in same) or same[-1].lasted == same[-2].lasted

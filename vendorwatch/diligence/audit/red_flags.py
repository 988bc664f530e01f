"""What in an audit should make a buyer ask questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from vendorwatch.diligence.audit.judgements import OTHER, Judgement
from vendorwatch.diligence.audit.past_incidents import PastIncidents
from vendorwatch.util.formatting import length, plural
from vendorwatch.util.instants import DAY

_RECURRING = 3
_YEAR = 360 * DAY
_ENOUGH_COVERAGE = Fraction(9, 10)
_QUOTES = 3


@dataclass(frozen=True)
class RedFlag:
    kind: str
    message: str
    incidents: list[str] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)


def red_flags_in(audit: PastIncidents) -> Iterator[RedFlag]:
    for rule in (_no_incidents, _recurring_causes, _fix_only, _silences, _edits, _never_posted):
        yield from rule(audit)


def _quoting(kind: str, message: str, judged: dict[str, Judgement]) -> RedFlag:
    quotes = dict.fromkeys(said.quote for said in judged.values() if said.quote)
    return RedFlag(kind, message, list(judged), list(quotes)[:_QUOTES])


def _no_incidents(audit: PastIncidents) -> Iterator[RedFlag]:
    """Only a history that would have shown an incident can be faulted for showing none."""
    if audit.incidents or audit.period.length < _YEAR:
        return
    if audit.coverage >= _ENOUGH_COVERAGE or (
        audit.history.listed_nothing and all(each.maintenance for each in audit.history.incidents)
    ):
        yield RedFlag("no_incidents", "No incident in a year. The page may not show its outages.")


def _recurring_causes(audit: PastIncidents) -> Iterator[RedFlag]:
    alike: dict[tuple[str, str | None], dict[str, Judgement]] = defaultdict(dict)
    for id, said in audit.answering("cause").items():
        # Causes of no known kind are alike only if they are given in the same words.
        alike[said.answer, said.quote if said.answer == OTHER else None][id] = said
    for (kind, _), judged in sorted(alike.items(), key=lambda each: -len(each[1])):
        if len(judged) >= _RECURRING:
            message = f"A recurring cause: {kind}, in {len(judged)} incidents."
            yield _quoting("recurring_cause", message, judged)


def _fix_only(audit: PastIncidents) -> Iterator[RedFlag]:
    fixes, causes = audit.answering("fix_only"), audit.answering("cause")
    if len(fixes) > max(1, len(causes)):
        message = f"{len(fixes)} reports give only the fix, and {len(causes)} a cause."
        yield _quoting("fix_only_reports", message, fixes)


def _silences(audit: PastIncidents) -> Iterator[RedFlag]:
    if long := audit.long_silences:
        yield RedFlag(
            "long_silence",
            f"{plural(len(long), 'incident')} went over two hours without an update; "
            f"the longest silence was {length(long[0][1].length)}.",
            [each.id for each, _ in long],
        )


def _edits(audit: PastIncidents) -> Iterator[RedFlag]:
    if ids := list(dict.fromkeys(edit.incident for edit in audit.edits)):
        kinds = " or ".join(sorted({edit.kind for edit in audit.edits}))
        quotes = [f"{edit.title}: {edit.kind}, {edit.detail}" for edit in audit.edits[:_QUOTES]]
        message = f"The vendor later {kinds} {plural(len(ids), 'incident')}."
        yield RedFlag("rewritten_history", message, ids, quotes)


def _never_posted(audit: PastIncidents) -> Iterator[RedFlag]:
    if missed := [each for each in audit.sightings if each.verdict == "never_posted"]:
        total = length(sum(each.down.length for each in missed))
        message = f"The page never showed {plural(len(missed), 'outage')} that we saw: {total}."
        yield RedFlag("never_posted", message)

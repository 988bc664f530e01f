"""A corrected file does not undo the one before it, so whoever imports it must be told."""

from collections.abc import Iterator, Sequence

from probes.observation import Outcome
from vendorwatch.evidence.periods import Period, periods_over
from vendorwatch.evidence.tickets import tickets_over
from vendorwatch.importers.shapes.context import Evidence, Importing
from vendorwatch.importers.shapes.outages import Outages
from vendorwatch.importers.shapes.tickets import Tickets
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.util.formatting import length, moment, plural

_ADVICE = (
    "If that import was wrong, take it back with `vendorwatch imports withdraw`, "
    "and import this file again."
)


def overruled(
    job: Importing, evidence: Evidence, complete: Sequence[Period], reach: Span
) -> Iterator[str]:
    """Warnings of what an earlier import holds against the vendor, and this one denies."""
    if isinstance(evidence, Outages) and (denied := _denied(job, evidence, complete, reach)):
        yield (
            f"An earlier import has {length(denied.length)} of downtime that this file denies, "
            f"the first at {moment(denied[0].start)}, and it still counts. {_ADVICE}"
        )
    if isinstance(evidence, Tickets) and (sooner := _answered_sooner(job, evidence, reach)):
        yield (
            f"An earlier import has a later reply to {plural(len(sooner), 'ticket')}, such as "
            f"{sooner[0]}, and it still counts. {_ADVICE}"
        )


def _denied(job: Importing, outages: Outages, complete: Sequence[Period], reach: Span) -> Spans:
    """Time that the file has as up, and the rest of an outage that it ends sooner."""
    vendor, series, _ = job.stream
    reported = periods_over(job.deployment.ledger, vendor, [series], reach)
    earlier = [each.span for each in reported if each.outcome is Outcome.FAILED]
    if not earlier:
        return Spans()
    timeline = outages.timeline()
    starts = {each.starts for each in outages.stretches if each.outcome == Outcome.FAILED}
    up = timeline.up | Spans(each.span for each in complete)
    retold = Spans(each for each in earlier if each.start in starts)
    return ((Spans(earlier) & up) | retold) - timeline.down


def _answered_sooner(job: Importing, evidence: Tickets, reach: Span) -> list[str]:
    vendor, series, _ = job.stream
    replies = {each.id: each.first_reply for each in evidence.tickets if each.first_reply}
    opened = Span(reach.start, reach.end + 1)
    known = tickets_over(job.deployment.ledger, vendor, [series], opened)
    return [
        e.id for e in known if e.first_reply and replies.get(e.id, e.first_reply) < e.first_reply
    ]

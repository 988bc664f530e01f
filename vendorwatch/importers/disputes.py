"""An import into a series that a probe feeds is one more vantage, and a tie is unknown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from vendorwatch.evidence.observations import IMPORT_VANTAGE, streams_of
from vendorwatch.evidence.periods import Period
from vendorwatch.evidence.rollups import rollups_over
from vendorwatch.importers.shapes.checks import Checks
from vendorwatch.importers.shapes.context import Evidence, Importing
from vendorwatch.importers.shapes.outages import Outages
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline, by_majority, down_if_any
from vendorwatch.util.formatting import length, moment


def disputes(
    job: Importing, evidence: Evidence, complete: Sequence[Period], reach: Span
) -> Iterator[str]:
    """Warnings of the downtime that the import and the probe would cancel between them."""
    if not isinstance(evidence, Checks | Outages):
        return
    vendor, series, _ = job.stream
    probed = _vantages(job, reach)
    if not probed and series not in job.deployment.config.vendor(vendor).probes:
        return
    yield (
        f"A probe also feeds {series}, so this import is one more vantage: where they disagree, "
        "a tie is unknown and no downtime. To count the downtime of both, import into a series "
        "of its own and list both under `evidence`."
    )
    if not probed:
        return
    vouched = Timeline(up=Spans(each.span for each in complete))
    imported = down_if_any([evidence.timeline(), vouched])
    left = by_majority([*probed, imported]).down
    if lost := by_majority(probed).down - left:
        yield f"This import cancels {_told(lost, 'that the probe saw')}."
    if lost := imported.down - left:
        yield f"The probe cancels {_told(lost, 'in this import')}."


def _vantages(job: Importing, reach: Span) -> list[Timeline]:
    ledger, (vendor, series, _) = job.deployment.ledger, job.stream
    names = job.deployment.series_names[vendor].all_of(series)
    if all(each.vantage == IMPORT_VANTAGE for each in streams_of(ledger, vendor, names)):
        return []
    parts = defaultdict(list)
    for rollup in rollups_over(ledger, vendor, reach, names):
        if rollup.stream.vantage != IMPORT_VANTAGE:
            parts[rollup.stream.vantage].append(rollup.timeline.within(reach))
    return [timeline for timeline in map(down_if_any, parts.values()) if timeline.seen]


def _told(lost: Spans, whose: str) -> str:
    return f"{length(lost.length)} of downtime {whose}, the first at {moment(lost[0].start)}"

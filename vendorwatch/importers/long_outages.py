"""An outage of many days is more often a mistyped date than a fact."""

from collections.abc import Iterator

from vendorwatch.importers.shapes.checks import Checks
from vendorwatch.importers.shapes.context import Evidence
from vendorwatch.importers.shapes.outages import Outages
from vendorwatch.sla.checks import LONGEST_LIKELY_OUTAGE
from vendorwatch.util.formatting import moment, plural
from vendorwatch.util.instants import DAY

_MOST_NAMED = 10


def long_outages(evidence: Evidence, unit: str) -> Iterator[str]:
    """Warnings. `unit` is what the file's rows are called, such as "line"."""
    if not isinstance(evidence, Checks | Outages):
        return
    long = [each for each in evidence.timeline().down if each.length > LONGEST_LIKELY_OUTAGE]
    for each in long[:_MOST_NAMED]:
        line = evidence.line_of(each)
        yield (
            f"The outage {f'at {unit} {line} ' if line else ''}lasts "
            f"{each.length / DAY:,.1f} days, from {moment(each.start)} to {moment(each.end)}. "
            "Is a date mistyped? A claim on an outage of over three days waits for a person."
        )
    if more := len(long[_MOST_NAMED:]):
        yield f"The file has {plural(more, 'more outage')} of over three days."

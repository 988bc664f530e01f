"""Evidence is validated, rolled up, sealed and pruned by UTC days, which count from 1970."""

from vendorwatch.sla.checks import INFLUENCE
from vendorwatch.sla.spans import Span
from vendorwatch.util.instants import DAY


def span_of_day(day: int) -> Span:
    return Span(day * DAY, (day + 1) * DAY)


def days_over(span: Span) -> range:
    return range(span.start // DAY, (span.end - 1) // DAY + 1)


def with_margins(span: Span) -> Span:
    """The span and all time from which a check can bear on it."""
    return Span(span.start - INFLUENCE, span.end + INFLUENCE)

"""How one contract fared in one window."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from fractions import Fraction
from math import floor
from typing import Any

from vendorwatch.instants import SECOND, Instant, date_of, iso, millis
from vendorwatch.sla.money import Money
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.terms import Terms
from vendorwatch.sla.timeline import Timeline, down_if_any
from vendorwatch.sla.values import ratio
from vendorwatch.sla.windows import Window
from vendorwatch.words import percent_digits

CONCLUSIVE_COVERAGE = Fraction(95, 100)


class Verdict(StrEnum):
    BREACHED = "breached"
    OPEN = "open"
    MET = "met"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Outage:
    began: Instant  # of the whole outage, which may be before the window
    counted: Spans  # its downtime inside the window, less exclusions

    @property
    def span(self) -> Span:
        return Span(self.counted[0].start, self.counted[-1].end)


@dataclass(frozen=True)
class Statement:
    terms: Terms
    window: Window
    verdict: Verdict
    achieved: Fraction | None  # over the whole window, with unknown time as up
    worst_case: Fraction | None  # over the time gone by, with unknown time as down
    coverage: Fraction
    series_coverage: Mapping[str, Fraction]
    outages: tuple[Outage, ...]
    downtime: int
    unknown: int
    excluded: int  # downtime that an exclusion took away
    uncorroborated: int
    credit_share: Fraction | None  # None for an objective, or for a breach in no tier
    deadline: date | None

    @property
    def commitment(self) -> Fraction:
        return ratio(self.terms.commitment)

    @property
    def budget(self) -> int:
        """The downtime that the commitment allows."""
        return floor((1 - self.commitment) * self.window.span.length)

    @property
    def budget_left(self) -> int:
        return max(0, self.budget - self.downtime)

    @property
    def credit(self) -> Money | None:
        if self.terms.fee is None or self.credit_share is None:
            return None
        return self.terms.fee.share(self.credit_share)

    def to_json(self) -> dict[str, Any]:
        def cut(share: Fraction | None) -> str | None:
            return None if share is None else percent_digits(share)

        return {
            "window": self.window.label,
            "window_start": iso(self.window.start),
            "window_end": iso(self.window.end),
            "timezone": self.terms.timezone,
            "measure": self.terms.measure,
            "verdict": self.verdict,
            "commitment_percent": cut(self.commitment),
            "achieved_percent": cut(self.achieved),
            "worst_case_percent": cut(self.worst_case),
            "coverage_percent": cut(self.coverage),
            "series_coverage_percent": {k: cut(v) for k, v in self.series_coverage.items()},
            "downtime_seconds": _seconds(self.downtime),
            "unknown_seconds": _seconds(self.unknown),
            "excluded_seconds": _seconds(self.excluded),
            "uncorroborated_seconds": _seconds(self.uncorroborated),
            "budget_left_seconds": _seconds(self.budget_left),
            "credit_percent": cut(self.credit_share),
            "credit_amount": str(self.credit.amount) if self.credit else None,
            "currency": self.terms.fee.currency if self.terms.fee else None,
            "claim_deadline": self.deadline.isoformat() if self.deadline else None,
            "outages": [
                {
                    "start": iso(outage.span.start),
                    "end": iso(outage.span.end),
                    "seconds": _seconds(outage.counted.length),
                }
                for outage in self.outages
            ],
        }


def draw_up(
    terms: Terms, window: Window, series: Mapping[str, Timeline], now: Instant
) -> Statement:
    """The statement as of `now`. The timelines should reach past the window's edges."""
    in_force = terms.in_force(window)
    elapsed = Span(in_force.start, max(in_force.start, min(in_force.end, now)))
    timeline = down_if_any(series.values()).within(Span(0, now))
    excluded = terms.excluded()

    long_enough = [
        whole for whole in timeline.outages() if whole.length >= millis(terms.min_outage)
    ]
    outages = tuple(
        Outage(whole[0].start, counted)
        for whole in long_enough
        if (counted := whole.within(elapsed) - excluded)
    )
    down = Spans.union(outage.counted for outage in outages)
    seen = timeline.seen.within(elapsed)
    unknown = Spans([elapsed]) - seen

    def of_elapsed(spans: Spans) -> Fraction:
        return Fraction(spans.within(elapsed).length, elapsed.length or 1)

    achieved = 1 - Fraction(down.length, window.span.length)
    verdict = _verdict(achieved < ratio(terms.commitment), now >= in_force.end, of_elapsed(seen))
    breached = verdict is Verdict.BREACHED
    outage_days = [date_of(outage.began, terms.zone) for outage in outages]
    return Statement(
        terms=terms,
        window=window,
        verdict=verdict,
        achieved=achieved if seen else None,
        worst_case=1 - of_elapsed(down | (unknown - excluded)) if elapsed.length else None,
        coverage=of_elapsed(seen),
        series_coverage={name: of_elapsed(each.seen) for name, each in series.items()},
        outages=outages,
        downtime=down.length,
        unknown=unknown.length,
        excluded=(Spans.union(long_enough).within(elapsed) & excluded).length,
        uncorroborated=(down & timeline.uncorroborated).length,
        credit_share=_credit_share(terms, achieved, breached),
        deadline=terms.deadline.last_day(window, outage_days, date_of(now, terms.zone))
        if breached and terms.deadline
        else None,
    )


def _verdict(short: bool, closed: bool, coverage: Fraction) -> Verdict:
    if short:
        return Verdict.BREACHED
    if not closed:
        return Verdict.OPEN
    return Verdict.MET if coverage >= CONCLUSIVE_COVERAGE else Verdict.INCONCLUSIVE


def _credit_share(terms: Terms, achieved: Fraction, breached: bool) -> Fraction | None:
    if not terms.credits:
        return None
    if not breached:
        return Fraction(0)
    tier = terms.tier_for(achieved)
    return ratio(tier.percent) if tier else None


def _seconds(milliseconds: int) -> int | float:
    return milliseconds / SECOND if milliseconds % SECOND else milliseconds // SECOND

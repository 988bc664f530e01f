"""The past year of each contract, and what its downtime cost beside the credit that it earned."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from vendorwatch.compliance.assessment import Assessment, assess
from vendorwatch.compliance.sources import windows_with_evidence
from vendorwatch.deployment import Deployment
from vendorwatch.sla.money import Money
from vendorwatch.sla.spans import Span
from vendorwatch.util.formatting import plural
from vendorwatch.util.instants import DAY, HOUR, SECOND

YEAR_DAYS = 365


def past_year(deployment: Deployment) -> Span:
    """Whole UTC days, and today so far."""
    return Span((deployment.now() // DAY - YEAR_DAYS + 1) * DAY, deployment.now())


def year_of_statements(deployment: Deployment, vendor: str) -> dict[str, list[Assessment]]:
    """By contract, oldest first: the windows with evidence that began in the past year."""
    start = past_year(deployment).start
    found = {
        each.name: [assess(each, w) for w in windows_with_evidence(each) if w.start >= start]
        for each in deployment.contracts(vendor)
    }
    return {name: assessments for name, assessments in found.items() if assessments}


@dataclass(frozen=True)
class DowntimeCost:
    vendor: str
    contract: str
    downtime: int
    seen: int  # the rest of the year may hold more downtime
    cost: Money | None
    credit: Money | None  # None where no fee is known, or the contract gives no credit

    @property
    def covered(self) -> Fraction | None:
        """The share of the cost that the credit makes good, cut to a tenth of a percent."""
        cost, credit = self.cost, self.credit
        if cost and credit and cost.amount and cost.currency == credit.currency:
            return Fraction(int(1000 * credit.amount // cost.amount), 1000)
        return None

    @property
    def seen_words(self) -> str:
        return plural(self.seen // DAY, "day") if self.seen >= DAY else "under a day"

    def to_json(self) -> dict[str, Any]:
        return {
            "contract": self.contract,
            "downtime_seconds": self.downtime / SECOND,
            "seen_seconds": self.seen / SECOND,
            "cost": self.cost and str(self.cost.amount),
            "cost_currency": self.cost and self.cost.currency,
            "credit": self.credit and str(self.credit.amount),
            "credit_currency": self.credit and self.credit.currency,
        }


def downtime_costs(deployment: Deployment, year: dict[str, list[Assessment]]) -> list[DowntimeCost]:
    """A contract with nothing seen has no line, since its downtime is unknown and not zero."""
    per_hour = deployment.config.costs.downtime_per_hour
    costs = []
    for name, assessments in year.items():
        statements = [each.statement for each in assessments]
        downtime = sum(each.downtime for each in statements)
        seen = sum(_time_seen(deployment, each) for each in assessments)
        if statements[-1].terms.counts_time and (seen or downtime):
            cost = per_hour and per_hour.share(Fraction(downtime, HOUR))
            credit = _total([each.credit for each in statements if each.credit])
            costs.append(DowntimeCost(assessments[0].vendor, name, downtime, seen, cost, credit))
    return costs


def _time_seen(deployment: Deployment, assessment: Assessment) -> int:
    contract = deployment.contract(assessment.vendor, assessment.contract).settings
    statement = assessment.statement
    start, end = contract.in_force(statement.window)
    return round(statement.coverage * max(0, min(end, statement.as_of) - start))


def _total(amounts: Sequence[Money]) -> Money | None:
    if len({each.currency for each in amounts}) != 1:
        return None
    return Money(sum((e.amount for e in amounts[1:]), amounts[0].amount), amounts[0].currency)

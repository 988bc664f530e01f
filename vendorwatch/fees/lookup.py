"""Finding one window's fee. No fee is better than one that may still change."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction
from typing import Any

from sqlalchemy import select

from vendorwatch.config.contract import Contract
from vendorwatch.config.fee import FeeSource
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.ledger import upsert
from vendorwatch.evidence.schema import bills
from vendorwatch.hashing import digest
from vendorwatch.instants import date_of
from vendorwatch.sla.money import Money
from vendorwatch.sla.windows import Window, month_start


@dataclass(frozen=True)
class FoundFee:
    amount: Money | None
    note: str = ""  # where it came from, or why there is none
    failed: bool = False  # the bill could not be read


@dataclass(frozen=True)
class Days:
    first: date
    last: date
    are_billing_periods: bool = True

    @property
    def months(self) -> list[str]:
        """Those in which its billing periods start."""
        count = round(((self.last - self.first).days + 1) / 30)
        return [f"{month_start(self.first, later):%Y-%m}" for later in range(count)]

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def written_fee(contract: Contract, window: Window) -> Money | None:
    fee = contract.version_in(window).fee
    if not isinstance(fee, FeeSource):
        return fee
    parts = [fee.by_month.get(month) for month in _billed_days(contract, window).months]
    known = [part for part in parts if part]
    if len(known) < len(parts) or len({part.currency for part in known}) > 1:
        return None
    return Money.rounded(
        sum(Fraction(part.amount) for part in known) + Fraction(), known[0].currency
    )


def billed_fee(
    deployment: Deployment, contract: Contract, window: Window, incident: date | None = None
) -> FoundFee:
    """Raises `InputError` or `Unavailable` if the bill cannot be read."""
    version = contract.version_in(window)
    source, days = version.fee, _billed_days(contract, window)
    if not isinstance(source, FeeSource):
        return FoundFee(None, "the contract has no `fee`")
    if version.fee_period == "30_days_to_incident" and incident:
        days = Days(incident - timedelta(days=29), incident, are_billing_periods=False)
    if not (source.focus or source.cost_explorer):
        return FoundFee(None, f"`fee` has no amount for {' and '.join(days.months)}")
    if date_of(deployment.now()) <= days.last:
        return FoundFee(None, f"the charges for {days} are still running")
    if days.are_billing_periods and len(days.months) > 1 and source.by_month.keys() & days.months:
        return _month_by_month(deployment, source, days)
    return _from_the_bill(deployment, source, days)


def _month_by_month(deployment: Deployment, source: FeeSource, quarter: Days) -> FoundFee:
    sums: dict[str, Fraction] = defaultdict(Fraction)
    for later, month in enumerate(quarter.months):
        first, following = (month_start(quarter.first, later + n) for n in (0, 1))
        part = FoundFee(source.by_month.get(month))
        if part.amount is None:
            part = _from_the_bill(deployment, source, Days(first, following - timedelta(days=1)))
        if part.amount is None:
            return part
        sums[part.amount.currency] += Fraction(part.amount.amount)
    return total_of(sums, quarter, "the bill with `by_month`")


def _from_the_bill(deployment: Deployment, source: FeeSource, days: Days) -> FoundFee:
    if source.focus:
        from vendorwatch.fees.focus import fee_from_focus

        return fee_from_focus(deployment, source, days)
    from vendorwatch.fees.cost_explorer import fee_from_cost_explorer

    return fee_from_cost_explorer(deployment, source, days)


def _billed_days(contract: Contract, window: Window) -> Days:
    if contract.version_in(window).fee_period == "previous_window":
        window = contract.window_holding(window.day_before)
    return Days(window.first_day, window.last_day)


def total_of(sums: dict[str, Fraction], days: Days, origin: str) -> FoundFee:
    """`sums` holds the charges by currency."""
    if not sums:
        return FoundFee(None, f"{origin} has no matching charge for {days}")
    if len(sums) > 1:
        return FoundFee(None, f"{origin} has charges in {' and '.join(sorted(sums))} for {days}")
    [(currency, amount)] = sums.items()
    if amount <= 0:
        return FoundFee(None, f"the matching charges in {origin} for {days} come to nothing")
    return FoundFee(Money.rounded(amount, currency), f"{origin}, {days}")


def remembered(
    deployment: Deployment,
    question: object,
    version: str,
    ask: Callable[[], Any],
    is_final: Callable[[Any], bool] = lambda answer: False,
) -> Any:
    """The ledger's answer if it is of this version or final; otherwise a new one."""
    key = digest(question)
    known = deployment.ledger.first(select(bills).filter_by(question=key))
    if known and (known.version == version or is_final(known.body)):
        return known.body
    answer = ask()
    with deployment.ledger.transaction() as connection:
        upsert(connection, bills, question=key, version=version, body=answer)
    return answer

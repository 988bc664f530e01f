"""Where the money of all claims stands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from vendorwatch.claims.claim import UNFILED, WITH_VENDOR, Claim, State
from vendorwatch.util.instants import Instant

_NOTHING = Decimal("0.00")


@dataclass
class Totals:
    vendor: str
    currency: str | None  # None for claims that ask only for a share of a fee not yet known
    owed: Decimal = _NOTHING  # earned, and not yet filed
    filed: Decimal = _NOTHING  # with the vendor, and not yet paid
    recovered: Decimal = _NOTHING
    denied: Decimal = _NOTHING  # refused, or the unpaid part of a settled claim
    lapsed: Decimal = _NOTHING  # never filed before its deadline
    unpriced: int = 0  # claims with no amount, which none of the sums can hold

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: str(v) if isinstance(v, Decimal) else v for key, v in values.items()}


def totals_of(claims: Iterable[Claim], now: Instant) -> list[Totals]:
    """For each vendor and currency. Of claims that exclude each other, one counts."""
    grouped: dict[tuple[str, str | None], list[Claim]] = defaultdict(list)
    for claim in claims:
        if not claim.is_void:
            grouped[claim.vendor, claim.currency].append(claim)
    found = []
    for key in sorted(grouped, key=lambda each: (each[0], each[1] or "")):
        totals = Totals(*key, unpriced=sum(not (c.amount or c.paid) for c in grouped[key]))
        for name, amount in (part for claim in grouped[key] for part in _parts(claim, now)):
            setattr(totals, name, getattr(totals, name) + amount)
        found.append(totals)
    return found


def _parts(claim: Claim, now: Instant) -> Iterator[tuple[str, Decimal]]:
    paid = Decimal(claim.paid or 0)
    rest = max(Decimal(claim.amount or 0) - paid, _NOTHING)
    yield "recovered", paid
    if claim.state is State.EXPIRED or (claim.state in UNFILED and claim.is_late(now)):
        yield "lapsed", rest
    elif claim.state in UNFILED:
        yield "owed", rest
    else:
        yield "filed" if claim.state in WITH_VENDOR else "denied", rest

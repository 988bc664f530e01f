"""The archive's register of filings, which outlives a ledger that is put back from a backup.

Each attempt to file is entered just before it is sent, as `filings/MONTH/N.json` for each UTC
month that it asks about. An entry that this ledger did not write is a filing that it has missed.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple, Self

from sqlalchemy import delete, select

from vendorwatch.claims.claim import ASKED_OR_DENIED, Claim, Purpose
from vendorwatch.claims.store import find_claim
from vendorwatch.deployment import BoundContract
from vendorwatch.evidence.archive_stores import Store
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.known_contracts import Addressee, are_different
from vendorwatch.ledger.schema import filings
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.windows import month_start
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.hashing import canonical_json
from vendorwatch.util.instants import Instant, date_of, midnight


class Asking(NamedTuple):
    """Which minutes were asked about, and of whom."""

    id: str
    vendor: str
    contract: str
    addressee: Addressee
    is_notice: bool
    covers: list[list[int]]
    at: Instant = 0  # of the attempt, in the register

    @classmethod
    def of(cls, claim: Claim, addressee: Addressee) -> Self:
        covers = claim.covers or [[claim.window_start, claim.window_end]]
        is_notice = claim.kind is Purpose.NOTICE
        return cls(claim.id, claim.vendor, claim.contract, addressee, is_notice, covers)


def repeats_among(contract: BoundContract, askings: Iterable[Asking], claim: Claim) -> list[Asking]:
    """Those that asked the same vendor about some of the claim's minutes."""
    own = Asking.of(claim, contract.addressee)
    minutes = Spans(own.covers)
    return [
        each
        for each in askings
        if each.is_notice == own.is_notice
        and (shared := minutes & Spans(each.covers))
        and not _is_another_agreement(contract, each, shared)
    ]


def unknown_repeats(contract: BoundContract, store: Store, claim: Claim) -> list[Asking]:
    """As `repeats_among`, of the filings that only the register knows."""
    ledger = contract.deployment.ledger
    foreign = (each for month in _months(claim) for _, each in _entries(ledger, store, month))
    unknown = (each for each in foreign if each and not _is_known(ledger, each))
    return repeats_among(contract, unknown, claim)


def enter(contract: BoundContract, store: Store, claim: Claim) -> None:
    """Raises `Unavailable` unless the archive has the entry."""
    deployment = contract.deployment
    ledger, asking = deployment.ledger, Asking.of(claim, contract.addressee)
    body = canonical_json(asking._replace(at=deployment.now())._asdict())
    for month in _months(claim):
        _mend(ledger, store, month)
        *_, (key, _) = _entries(ledger, store, month)
        # The ledger notes it first, so that a crash does not leave an entry that seems another's.
        with ledger.transaction() as connection:
            upsert(connection, filings, key=key, body=body)
        if not store.put_new(key, body.encode()) and store.get(key) != body.encode():
            ledger.execute(delete(filings).filter_by(key=key))
            raise Unavailable(f"another deployment has just written {key} in the archive")


def _is_another_agreement(contract: BoundContract, asking: Asking, shared: Spans) -> bool:
    """Another vendor's, or a contract that is in force beside this one."""
    deployment = contract.deployment
    vendor, name = deployment.present_names(asking.vendor, asking.contract)
    if vendor != contract.vendor:
        is_in_config = vendor in deployment.config.vendors
        return is_in_config or are_different(asking.addressee, contract.addressee)
    other = contract.vendor_settings.contracts.get(name)
    if other is None or name == contract.name:
        return False
    return all(
        edge in Spans([other.in_force(other.window_holding(date_of(edge, other.zone)))])
        for edge in (shared[0].start, shared[-1].end - 1)
    )


def _is_known(ledger: Ledger, asking: Asking) -> bool:
    claim = find_claim(ledger, asking.id)
    if claim is None or claim.state not in ASKED_OR_DENIED:
        return False
    return not Spans(asking.covers) - claim.minutes


def _months(claim: Claim) -> Iterator[str]:
    minutes = claim.minutes
    month = month_start(date_of(minutes[0].start))
    while midnight(month) < minutes[-1].end:
        following = month_start(month, 1)
        if minutes.touches(Span(midnight(month), midnight(following))):
            yield f"filings/{month:%Y-%m}/"
        month = following


def _entries(ledger: Ledger, store: Store, month: str) -> Iterator[tuple[str, Asking | None]]:
    """Those that others wrote, and last the first free key, with None."""
    own = _own_entries(ledger, month)
    for key in (f"{month}{number:06}.json" for number in count(1)):
        if key in own:
            continue
        if (body := store.get(key)) is None:
            yield key, None
            return
        try:
            stored = json.loads(body)
            yield key, Asking._make(stored[field] for field in Asking._fields)
        except (ValueError, KeyError, TypeError):
            raise Unavailable(f"the archive's {key} is not the record of a filing") from None


def _mend(ledger: Ledger, store: Store, month: str) -> None:
    """A reader stops at the first key that is free, so none may be missing before a new one."""
    own = _own_entries(ledger, month)
    if own and store.get(max(own)) is None:
        for key, body in own.items():
            store.put_new(key, body.encode())


def _own_entries(ledger: Ledger, month: str) -> dict[str, str]:
    rows = ledger.rows(select(filings).where(filings.c.key.startswith(month)))
    return {row.key: row.body for row in rows}

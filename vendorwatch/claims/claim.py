"""A claim as the ledger keeps it, with its history."""

from dataclasses import asdict, dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, insert, select

from probes.settings import unknown_name
from vendorwatch.errors import InputError
from vendorwatch.evidence.ledger import Ledger, upsert
from vendorwatch.evidence.schema import claim_events, claims
from vendorwatch.instants import Instant, date_of, iso
from vendorwatch.sla.money import Money
from vendorwatch.sla.values import ratio
from vendorwatch.words import percent

SYSTEM = "vendorwatch"  # the author of whatever no person did
LOCK = "claims"


class State(StrEnum):
    DRAFT = "draft"
    HELD = "held"
    APPROVED = "approved"
    FILED = "filed"
    UNCERTAIN = "uncertain"
    DISPUTED = "disputed"
    PAID = "paid"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


UNFILED = (State.DRAFT, State.HELD, State.APPROVED)
WITH_VENDOR = (State.FILED, State.UNCERTAIN, State.DISPUTED)
UNSETTLED = UNFILED + WITH_VENDOR


@dataclass(frozen=True)
class Claim:
    id: str
    vendor: str
    contract: str
    window_label: str
    timezone: str
    first_day: date
    window_start: Instant
    window_end: Instant
    revision: int  # of the statement
    percent: str  # of the fee
    amount: str | None  # None while the fee is not known
    currency: str | None
    deadline: date | None
    waits_because: list[str]  # why it will not file itself
    state: State = State.DRAFT
    announced_by: str | None = None  # the key of the alert that told of its present amount
    reference: str | None = None  # by which the vendor knows the filing
    paid: str | None = None

    @property
    def asks(self) -> str:
        share = f"{percent(ratio(Decimal(self.percent)))} of the fee"
        if self.amount is None or self.currency is None:
            return share
        return f"{Money(Decimal(self.amount), self.currency)} ({share})"

    def days_left(self, now: Instant) -> int | None:
        """0 on the last day, in the contract's zone."""
        today = date_of(now, ZoneInfo(self.timezone))
        return (self.deadline - today).days if self.deadline else None

    def is_late(self, now: Instant) -> bool:
        return (self.days_left(now) or 0) < 0

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "vendor": self.vendor,
            "contract": self.contract,
            "window": self.window_label,
            "window_start": iso(self.window_start),
            "window_end": iso(self.window_end),
            "state": self.state,
            "percent": self.percent,
            "amount": self.amount,
            "currency": self.currency,
            "deadline": self.deadline and self.deadline.isoformat(),
            "revision": self.revision,
            "waits_because": self.waits_because if self.state is State.DRAFT else [],
            "reference": self.reference,
            "paid": self.paid,
        }


@dataclass(frozen=True)
class Event:
    at: Instant
    action: str
    author: str = SYSTEM
    note: str = ""


def claim_id(vendor: str, contract: str, window_label: str) -> str:
    return f"{vendor}-{contract}-{window_label}"


def all_claims(ledger: Ledger) -> list[Claim]:
    return list(
        map(_claim, ledger.rows(select(claims).order_by(claims.c.window_start, claims.c.id)))
    )


def find_claim(ledger: Ledger, id: str) -> Claim | None:
    row = ledger.first(select(claims).filter_by(id=id))
    return _claim(row) if row else None


def get_claim(ledger: Ledger, id: str) -> Claim:
    claim = find_claim(ledger, id)
    if claim is None:
        raise InputError(unknown_name("claim", id, [each.id for each in all_claims(ledger)]))
    return claim


def history_of(ledger: Ledger, id: str) -> list[Event]:
    rows = ledger.rows(select(claim_events).filter_by(claim_id=id).order_by(claim_events.c.id))
    return [Event(row.at, row.action, row.author, row.note) for row in rows]


def save(connection: Connection, claim: Claim, event: Event | None = None) -> Claim:
    upsert(connection, claims, **asdict(claim))
    if event:
        connection.execute(insert(claim_events).values(claim_id=claim.id, **asdict(event)))
    return claim


def _claim(row: Any) -> Claim:
    fields: dict[str, Any] = row._asdict() | {"state": State(row.state)}
    return Claim(**fields)

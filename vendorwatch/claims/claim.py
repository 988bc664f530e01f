"""A claim as the ledger keeps it, with its history."""

from dataclasses import asdict, dataclass, field, replace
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
from vendorwatch.sla.wording import asking
from vendorwatch.words import plural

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


class Purpose(StrEnum):
    CLAIM = "claim"
    SUPPLEMENT = "supplement"  # asks for what a filed claim's window has earned since
    NOTICE = "notice"  # reports outages, where the terms want that before a claim


UNFILED = (State.DRAFT, State.HELD, State.APPROVED)
WITH_VENDOR = (State.FILED, State.UNCERTAIN, State.DISPUTED)
UNSETTLED = UNFILED + WITH_VENDOR
MAY_BE_UNSENT = (*UNFILED, State.UNCERTAIN)
ASKED_FOR = (*WITH_VENDOR, State.PAID)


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
    percent: str | None  # of the fee; None where the terms leave it open
    amount: str | None  # None while the fee is not known
    currency: str | None
    deadline: date | None
    waits_because: list[str]  # why it will not file itself
    state: State = State.DRAFT
    files_itself: bool = False  # as people were last told
    announced_by: str | None = None  # the key of the alert that told of its present amount
    reference: str | None = None  # by which the vendor knows the filing
    paid: str | None = None
    kind: Purpose = Purpose.CLAIM
    covers: list[list[Instant]] = field(default_factory=list)  # the outages that it is about
    excluded_by: str | None = None  # the claim that the terms allow in its place

    @property
    def name(self) -> str:
        return f"{'Notice' if self.kind is Purpose.NOTICE else 'Claim'} {self.id}"

    @property
    def root_id(self) -> str:
        return claim_id(self.vendor, self.contract, self.window_label)

    @property
    def money(self) -> Money | None:
        return Money(Decimal(self.amount), self.currency) if self.amount and self.currency else None

    @property
    def asks(self) -> str:
        if self.kind is Purpose.NOTICE:
            return f"a record of {plural(len(self.covers), 'outage')}"
        return asking(self.percent, self.money)

    def days_left(self, now: Instant) -> int | None:
        """0 on the last day, in the contract's zone."""
        today = date_of(now, ZoneInfo(self.timezone))
        return (self.deadline - today).days if self.deadline else None

    def is_late(self, now: Instant) -> bool:
        return (self.days_left(now) or 0) < 0

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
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
    """With their supplements."""
    return [each for each in claims_and_notices(ledger) if each.kind is not Purpose.NOTICE]


def claims_and_notices(ledger: Ledger, **where: str) -> list[Claim]:
    query = select(claims).filter_by(**where).order_by(claims.c.window_start, claims.c.id)
    return list(map(_claim, ledger.rows(query)))


def of_the_same_window(ledger: Ledger, claim: Claim, kind: Purpose) -> list[Claim]:
    window = {
        "vendor": claim.vendor,
        "contract": claim.contract,
        "window_label": claim.window_label,
    }
    return claims_and_notices(ledger, **window, kind=kind)


def find_claim(ledger: Ledger, id: str) -> Claim | None:
    row = ledger.first(select(claims).filter_by(id=id))
    return _claim(row) if row else None


def get_claim(ledger: Ledger, id: str) -> Claim:
    claim = find_claim(ledger, id)
    if claim is None:
        known = [each.id for each in claims_and_notices(ledger)]
        raise InputError(unknown_name("claim", id, known))
    return claim


def history_of(ledger: Ledger, id: str) -> list[Event]:
    rows = ledger.rows(select(claim_events).filter_by(claim_id=id).order_by(claim_events.c.id))
    return [Event(row.at, row.action, row.author, row.note) for row in rows]


def save(connection: Connection, claim: Claim, event: Event | None = None) -> Claim:
    upsert(connection, claims, **asdict(claim))
    if event:
        connection.execute(insert(claim_events).values(claim_id=claim.id, **asdict(event)))
    return claim


def hold_unfiled(connection: Connection, event: Event) -> list[Claim]:
    """Every claim and notice that could otherwise be sent."""
    live = select(claims).where(claims.c.state.in_([State.DRAFT, State.APPROVED]))
    found = map(_claim, connection.execute(live.order_by(claims.c.id)).all())
    return [save(connection, replace(each, state=State.HELD), event) for each in found]


def _claim(row: Any) -> Claim:
    fields: dict[str, Any] = row._asdict() | {"state": State(row.state), "kind": Purpose(row.kind)}
    return Claim(**fields)

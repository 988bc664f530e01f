"""Claims and their histories in the ledger."""

from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, insert, select

from probes.settings import unknown_name
from vendorwatch.claims.claim import Claim, Event, Purpose, State
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.schema import claim_events, claims
from vendorwatch.util.errors import InputError

LOCK = "claims"


def all_claims(ledger: Ledger) -> list[Claim]:
    """With their supplements."""
    return [each for each in claims_and_notices(ledger) if each.kind is not Purpose.NOTICE]


def claims_and_notices(ledger: Ledger, **where: str) -> list[Claim]:
    query = select(claims).filter_by(**where).order_by(claims.c.window_start, claims.c.id)
    return list(map(_claim, ledger.rows(query)))


def of_the_same_window(ledger: Ledger, claim: Claim, kind: Purpose) -> list[Claim]:
    window = {"contract": claim.contract, "window_label": claim.window_label}
    return claims_and_notices(ledger, vendor=claim.vendor, **window, kind=kind)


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

"""What the config has said of each contract before: since when it is known, and whose it is."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import select, update

from vendorwatch.ledger.database import Ledger, insert_new
from vendorwatch.ledger.schema import contracts
from vendorwatch.util.hashing import canonical_json
from vendorwatch.util.instants import Instant

Key = tuple[str, str]  # the vendor and the contract, by their present names
# Whom claims go to: a hash for the account, and one for each channel's mail domain or host.
Addressee = Mapping[str, str]


class FirstSeen(NamedTuple):
    at: Instant
    starts: date | None  # as the contract said then


def register_contracts(
    ledger: Ledger, starts: Mapping[Key, date | None], now: Instant
) -> dict[Key, FirstSeen]:
    """Notes those that are new, and says when each was first seen."""
    columns = (*contracts.primary_key, contracts.c.first_seen, contracts.c.starts)
    known = _first_rows(ledger, *columns)
    fresh = [
        {"vendor": vendor, "contract": name, "first_seen": now, "starts": day}
        for (vendor, name), day in starts.items()
        if (vendor, name) not in known
    ]
    if fresh and not ledger.read_only:
        with ledger.transaction() as connection:
            insert_new(connection, contracts, fresh)
        known = _first_rows(ledger, *columns)
    return {key: FirstSeen(row.first_seen, row.starts) for key, row in known.items()}


def note_addressees(ledger: Ledger, addressees: Mapping[Key, Addressee], now: Instant) -> None:
    for key, row in _first_rows(ledger, contracts).items():
        before, present = json.loads(row.addressee or "{}"), addressees.get(key, {})
        if (merged := {**before, **present}) != before:
            changed = now if are_different(before, present) else row.readdressed_at
            its_row = update(contracts).filter_by(vendor=row.vendor, contract=row.contract)
            ledger.execute(its_row.values(addressee=canonical_json(merged), readdressed_at=changed))


def last_addressees(ledger: Ledger) -> dict[Key, Addressee]:
    """Of contracts that have left the config too."""
    rows = _first_rows(ledger, contracts)
    return {key: json.loads(row.addressee or "{}") for key, row in rows.items()}


def readdressed_at(ledger: Ledger, key: Key) -> Instant | None:
    row = _first_rows(ledger, contracts).get(key)
    return row.readdressed_at if row else None


def are_different(one: Addressee, other: Addressee) -> bool:
    """What only one of them states tells nothing."""
    return any(one[part] != other[part] for part in one.keys() & other.keys())


def _first_rows(ledger: Ledger, *columns: Any) -> dict[Key, Any]:
    """A renamed contract may have a row under each name, and the oldest counts."""
    rows = ledger.rows(select(*columns).order_by(contracts.c.first_seen.desc()))
    return {ledger.present_names(row.vendor, row.contract): row for row in rows}

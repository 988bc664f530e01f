"""Silencing a vendor's alerts for a while."""

from sqlalchemy import Connection, select

from vendorwatch.deployment import Deployment
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.schema import mutes
from vendorwatch.util.instants import Instant


def is_muted(deployment: Deployment, connection: Connection, vendor: str | None) -> bool:
    until = connection.scalar(select(mutes.c.until).filter_by(vendor=vendor))
    return bool((until or 0) > deployment.now())


def mute(ledger: Ledger, vendor: str, until: Instant, author: str) -> None:
    with ledger.transaction() as connection:
        upsert(connection, mutes, vendor=vendor, until=until, author=author)

"""Vendors that have left the config while the ledger may still hold money for them."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, func, select

from vendorwatch.alerts.alert import Alert, raise_alert
from vendorwatch.claims.claim import UNSETTLED, Purpose
from vendorwatch.config.alerts import AlertKind
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import CONTROLS, IMPORT_VANTAGE
from vendorwatch.ledger.database import Ledger
from vendorwatch.ledger.schema import claims, days, incidents, periods, request_counts, tickets
from vendorwatch.util.instants import DAY

# Its deadlines left with it. This is a month, and the two in which a claim is commonly due.
_RECENT_DAYS = 100


class Vanished(NamedTuple):
    vendor: str
    left_behind: list[str]

    @property
    def account(self) -> str:
        return (
            f"The ledger has {' and '.join(self.left_behind)} of {self.vendor}, "
            "which the config no longer names. Nothing is measured or claimed for it."
        )

    @property
    def advice(self) -> str:
        return f"If the vendor was renamed, give it `was: {self.vendor}`."


def vanished_vendors(deployment: Deployment) -> list[Vanished]:
    """Cheap enough for a sensor."""
    ledger, found = deployment.ledger, dict[str, list[str]]()
    for what, table, matters in _signs(deployment):
        for stored in _vendors_in(ledger, table):
            name = deployment.vendor_names.current(stored)
            if name in (*deployment.config.vendors, CONTROLS) or what in found.get(name, ()):
                continue
            if ledger.first(
                select(table.c.vendor).filter_by(vendor=stored).where(matters).limit(1)
            ):
                found.setdefault(name, []).append(what)
    return [Vanished(*each) for each in sorted(found.items())]


def alert_on_vanished_vendors(deployment: Deployment) -> None:
    for each in vanished_vendors(deployment):
        key, title = f"blind/vanished/{each.vendor}", f"{each.vendor} has left the config"
        # Raised for no vendor, since a mute that the old name still has must not cost a claim.
        raise_alert(deployment, Alert(key, AlertKind.BLIND, title, each.account, each.advice))


def _signs(deployment: Deployment) -> Iterator[tuple[str, Table, ColumnElement[bool]]]:
    since, evidence = deployment.now() - _RECENT_DAYS * DAY, "recent evidence"
    # Another vantage may have a config of its own, with other vendors.
    seen_here = days.c.vantage.in_([deployment.config.vantage, IMPORT_VANTAGE])
    yield evidence, days, seen_here & (days.c.day >= since // DAY)
    for column in (periods.c.ends, request_counts.c.ends, tickets.c.as_of):
        yield evidence, column.table, (column >= since) & (column.table.c.withdrawn == 0)
    yield evidence, incidents, incidents.c.revised_at >= since
    yield "open claims", claims, claims.c.state.in_(UNSETTLED) & (claims.c.kind != Purpose.NOTICE)


def _vendors_in(ledger: Ledger, table: Table) -> Iterator[str]:
    """Skips along the index, where DISTINCT would read millions of rows."""
    name = ""
    while name := ledger.value(select(func.min(table.c.vendor)).where(table.c.vendor > name)):
        yield name

"""An alert, and raising it exactly once."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select

from vendorwatch.alerts.routing import messages_for
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.ledger import Ledger, insert_new, upsert
from vendorwatch.evidence.schema import alerts, mutes, outbox
from vendorwatch.instants import Instant
from vendorwatch.outbox import queue


class Kind(StrEnum):
    OUTAGE = "outage"
    RECOVERED = "recovered"
    DEGRADED = "degraded"
    DATA_LOST = "data_lost"
    BUDGET = "budget"
    BREACH = "breach"
    CLAIM_READY = "claim_ready"
    CLAIM_CHANGED = "claim_changed"
    DEADLINE = "deadline"
    EXPIRED = "expired"
    FILED = "filed"
    FILING_PROBLEM = "filing_problem"
    UNANSWERED = "unanswered"
    TERMINATION = "termination"
    RENEWAL = "renewal"
    BLIND = "blind"
    LEAK = "leak"
    RUN_FAILED = "run_failed"
    DIGEST = "digest"


# A mute is for a known outage. It must never cost a claim.
_MUTABLE = {Kind.OUTAGE, Kind.DEGRADED, Kind.DATA_LOST, Kind.BUDGET, Kind.BLIND}


@dataclass(frozen=True)
class Alert:
    """All of it is plain text; each destination escapes it in its own way."""

    key: str  # names what happened, so that raising it again does nothing
    kind: Kind
    title: str
    detail: str
    action: str  # what to do
    vendor: str | None = None
    page: str | None = None  # a path in the UI
    thread: str | None = None  # the key of the alert that this one follows up
    ticket: str | None = None  # ready to send to the vendor's support


def raise_alert(deployment: Deployment, alert: Alert, connection: Connection | None = None) -> bool:
    """Says whether it was new. Give the transaction of the change that the alert announces."""
    if connection is None:
        if deployment.ledger.first(select(alerts.c.id).filter_by(key=alert.key)):
            return False
        with deployment.ledger.transaction() as own:
            return raise_alert(deployment, alert, own)
    now = deployment.now()
    if not insert_new(connection, alerts, [asdict(alert) | {"raised_at": now}]):
        return False
    if not _is_silenced(deployment, connection, alert):
        # A reply goes wherever its thread's opening went.
        opening_kind = connection.scalar(select(alerts.c.kind).filter_by(key=alert.thread or ""))
        payload = asdict(alert) | {"link": deployment.ui_url + (alert.page or "")}
        for message in messages_for(deployment.config, payload, opening_kind or alert.kind, now):
            queue(connection, message)
    return True


def _is_silenced(deployment: Deployment, connection: Connection, alert: Alert) -> bool:
    if alert.kind is Kind.RECOVERED:  # told exactly if its outage was, so no page is left open
        # A relapse may have been told though the thread's opening was muted.
        relapses = select(alerts.c.key).filter_by(thread=alert.thread, kind=Kind.OUTAGE)
        told = select(outbox.c.id).limit(1)
        return not (
            connection.scalar(told.filter_by(key=alert.thread))
            or (alert.thread and connection.scalar(told.where(outbox.c.key.in_(relapses))))
        )
    return alert.kind in _MUTABLE and is_muted(deployment, connection, alert.vendor)


def is_muted(deployment: Deployment, connection: Connection, vendor: str | None) -> bool:
    until = connection.scalar(select(mutes.c.until).filter_by(vendor=vendor))
    return bool((until or 0) > deployment.now())


def mute(ledger: Ledger, vendor: str, until: Instant, author: str) -> None:
    with ledger.transaction() as connection:
        upsert(connection, mutes, vendor=vendor, until=until, author=author)


def recent_alerts(ledger: Ledger, count: int) -> list[Any]:
    """Newest first, each with its `delivery` state, which is None if it was muted."""
    query = select(alerts, outbox.c.state.label("delivery"), outbox.c.problem).outerjoin_from(
        alerts, outbox, alerts.c.key == outbox.c.key
    )
    return list(ledger.rows(query.order_by(alerts.c.id.desc()).limit(count)))


def alerts_after(ledger: Ledger, last_id: int) -> list[Any]:
    """The next hundred at most, oldest first."""
    query = select(alerts).where(alerts.c.id > last_id).order_by(alerts.c.id)
    return list(ledger.rows(query.limit(100)))

"""Making each claim follow its statement, until it is filed."""

from dataclasses import replace

from vendorwatch.alerts.alert import Kind, raise_alert
from vendorwatch.alerts.budgets import alert_on_statement
from vendorwatch.claims.claim import (
    LOCK,
    SYSTEM,
    UNFILED,
    WITH_VENDOR,
    Claim,
    Event,
    State,
    claim_id,
    find_claim,
    history_of,
    save,
)
from vendorwatch.claims.notices import claim_alert, expiry_alert
from vendorwatch.claims.rules import next_step, reasons_to_wait
from vendorwatch.claims.sending import resolve_interrupted
from vendorwatch.compliance import Assessment, assess
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.validation import validate_new_evidence
from vendorwatch.sla.statement import Verdict
from vendorwatch.sla.windows import Window


def prepare(deployment: Deployment, vendor: str, contract: str, window: Window) -> Claim | None:
    """Measures the window, and drafts, revises or withdraws its claim to match."""
    with deployment.ledger.lock(LOCK):
        resolve_interrupted(deployment)
        return follow(deployment, validated_assessment(deployment, vendor, contract, window))


def validated_assessment(
    deployment: Deployment, vendor: str, contract: str, window: Window
) -> Assessment:
    """Validation is slow and can only take downtime away, so it is forced only on a breach."""
    assessment = assess(deployment, vendor, contract, window)
    is_breached = assessment.statement.verdict is Verdict.BREACHED
    if is_breached and validate_new_evidence(deployment.ledger, vendor):
        assessment = assess(deployment, vendor, contract, window)
    alert_on_statement(deployment, assessment)
    return assessment


def follow(deployment: Deployment, assessment: Assessment) -> Claim | None:
    """Call with the claims lock held."""
    id = claim_id(assessment.vendor, assessment.contract, assessment.statement.window.label)
    known, fresh = find_claim(deployment.ledger, id), draft_of(deployment, assessment)
    history = history_of(deployment.ledger, id)
    if known and not _follows_statement(known, history):
        if known.state in (*WITH_VENDOR, State.PAID):
            _alert_if_overtaken(deployment, known, fresh)
        return known
    if fresh is None:
        if known and known.state is not State.WITHDRAWN:
            return _withdraw(deployment, known, len(history))
        return known
    return _revise(deployment, known, fresh, history)


def draft_of(deployment: Deployment, assessment: Assessment) -> Claim | None:
    statement, shown = assessment.statement, assessment.statement.to_json()
    if not statement.credit_share or (statement.credit and not statement.credit.amount):
        return None
    window = statement.window
    return Claim(
        id=claim_id(assessment.vendor, assessment.contract, window.label),
        vendor=assessment.vendor,
        contract=assessment.contract,
        window_label=window.label,
        timezone=statement.terms.timezone,
        first_day=window.first_day,
        window_start=window.start,
        window_end=window.end,
        revision=assessment.revision,
        percent=shown["credit_percent"],
        amount=shown["credit_amount"],
        currency=shown["currency"],
        deadline=statement.deadline,
        waits_because=reasons_to_wait(deployment, assessment),
    )


def _follows_statement(claim: Claim, history: list[Event]) -> bool:
    if claim.state is State.WITHDRAWN:
        # A person's withdrawal stands.
        return all(event.author == SYSTEM for event in history if event.action == "withdrawn")
    return claim.state in (*UNFILED, State.EXPIRED)


def _revise(
    deployment: Deployment, known: Claim | None, fresh: Claim, history: list[Event]
) -> Claim:
    now = deployment.now()
    if fresh.is_late(now):
        return _expire(deployment, known, fresh)
    if known and known.state in UNFILED and known.asks == fresh.asks:
        claim = replace(fresh, state=known.state, announced_by=known.announced_by)
        with deployment.ledger.transaction() as connection:
            # People who were told that it files itself must hear that it no longer does.
            if claim.state is State.DRAFT and claim.waits_because and not known.waits_because:
                title, step = (
                    f"Claim {claim.id} now waits for approval",
                    next_step(deployment, claim),
                )
                alert = claim_alert(
                    claim, Kind.CLAIM_CHANGED, f"waits/{claim.revision}", title, step
                )
                raise_alert(deployment, alert, connection)
            return save(connection, claim)
    # An approval was for the old amount and lapses with it. A hold lasts until a person lifts it.
    decisions = [event.action for event in history if event.author != SYSTEM]
    claim = replace(fresh, state=State.HELD if decisions[-1:] == ["held"] else State.DRAFT)
    if known and known.state in UNFILED:
        kind, event = (
            Kind.CLAIM_CHANGED,
            Event(now, "revised", note=f"{known.asks} to {claim.asks}"),
        )
        title = f"Claim {claim.id} has changed from {known.asks}"
    else:
        kind, event = Kind.CLAIM_READY, Event(now, "drafted", note=claim.asks)
        title = f"Claim {claim.id} is ready"
    alert = claim_alert(claim, kind, str(len(history)), title, next_step(deployment, claim))
    with deployment.ledger.transaction() as connection:
        raise_alert(deployment, alert, connection)
        return save(connection, replace(claim, announced_by=alert.key), event)


def _expire(deployment: Deployment, known: Claim | None, fresh: Claim) -> Claim:
    claim = replace(fresh, state=State.EXPIRED)
    is_news = known is None or known.state is not State.EXPIRED
    with deployment.ledger.transaction() as connection:
        # A claim that is born late was announced with its breach.
        if known and is_news:
            raise_alert(deployment, expiry_alert(claim), connection)
        event = Event(deployment.now(), "expired", note=f"the deadline was {claim.deadline}")
        return save(connection, claim, event if is_news else None)


def _withdraw(deployment: Deployment, claim: Claim, serial: int) -> Claim:
    why = "the evidence and terms no longer earn a credit"
    alert = claim_alert(
        claim,
        Kind.CLAIM_CHANGED,
        str(serial),
        f"Claim {claim.id} is withdrawn: {why}",
        f"If that is a surprise, see `vendorwatch sla --month {claim.first_day:%Y-%m}`.",
    )
    with deployment.ledger.transaction() as connection:
        raise_alert(deployment, alert, connection)
        event = Event(deployment.now(), "withdrawn", note=why)
        return save(connection, replace(claim, state=State.WITHDRAWN), event)


def _alert_if_overtaken(deployment: Deployment, filed: Claim, fresh: Claim | None) -> None:
    earns = fresh.asks if fresh else "no credit"
    if earns != filed.asks:
        alert = claim_alert(
            filed,
            Kind.CLAIM_CHANGED,
            f"filed/{earns}",
            f"Claim {filed.id} was filed, but the evidence and terms now earn {earns}",
            f"Tell the vendor, or retract it with `vendorwatch claims withdraw {filed.id}`.",
        )
        raise_alert(deployment, alert)

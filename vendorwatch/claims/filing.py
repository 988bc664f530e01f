"""The pass that files, expires, chases and reminds. It works from the ledger, so misses nothing."""

from vendorwatch import outbox
from vendorwatch.alerts.alert import raise_alert
from vendorwatch.claims import sending
from vendorwatch.claims.bundle import Bundle
from vendorwatch.claims.bundle_builder import build_bundle
from vendorwatch.claims.chasing import chase, is_due_a_chaser, unanswered_alert
from vendorwatch.claims.claim import SYSTEM, UNFILED, UNFILED_OR_EXPIRED, Claim, Purpose
from vendorwatch.claims.filing_policy import contract_of, files_at, why_not_from_here
from vendorwatch.claims.preparing import assess_validated, follow
from vendorwatch.claims.reminders import expiry_alert, reminder_for
from vendorwatch.claims.store import LOCK, claims_and_notices, get_claim
from vendorwatch.clock import needs_a_trusted_clock
from vendorwatch.compliance.assessment import Assessment
from vendorwatch.compliance.termination_alerts import alert_on_renewals
from vendorwatch.deployment import Deployment
from vendorwatch.util.errors import InputError


@needs_a_trusted_clock(lambda claim: False)
def is_due(deployment: Deployment, claim: Claim) -> bool:
    due = files_at(deployment, claim)
    return due is not None and due <= deployment.now()


@needs_a_trusted_clock(list)
def work_due(deployment: Deployment) -> list[str]:
    """Names what `file_due_claims` would act on. Cheap enough for a sensor."""
    ledger, now = deployment.ledger, deployment.now()
    messages = [
        m for m in outbox.unsettled(ledger, sending.CLAIMS) if m.state is outbox.State.SENDING
    ]
    messages += (
        [] if why_not_from_here(deployment) else outbox.unsettled(ledger, sending.FOLLOW_UPS)
    )
    claims = (each for each in claims_and_notices(ledger) if contract_of(deployment, each))
    return [each.key for each in messages] + [
        claim.id
        for claim in claims
        if (claim.state in UNFILED and (is_due(deployment, claim) or claim.is_late(now)))
        or is_due_a_chaser(deployment, claim)
    ]


def file_due_claims(deployment: Deployment) -> list[Claim]:
    """Returns the claims that it acted on, as they now stand."""
    handled, failures = [], []
    with deployment.ledger.lock(LOCK):
        sending.send_follow_ups(deployment)
        due = work_due(deployment)
        everything = claims_and_notices(deployment.ledger)
        for claim in sorted(everything, key=lambda each: each.kind is not Purpose.NOTICE):
            try:
                handled += [_act_on(deployment, claim)] if claim.id in due else []
            except Exception as failure:  # one claim's trouble must not cost another its deadline
                failures.append(failure)
    remind(deployment)
    if failures:
        raise failures[0]
    return handled


@needs_a_trusted_clock()
def remind(deployment: Deployment) -> None:
    for claim in claims_and_notices(deployment.ledger):
        is_orphan = claim.state in UNFILED and contract_of(deployment, claim) is None
        if is_orphan and claim.is_late(deployment.now()):
            raise_alert(deployment, expiry_alert(claim))
        elif alert := reminder_for(deployment, claim) or unanswered_alert(deployment, claim):
            raise_alert(deployment, alert)
    alert_on_renewals(deployment)


def refreshed(deployment: Deployment, claim: Claim) -> tuple[Claim, Assessment]:
    """The claim brought up to date with the evidence. Call with the claims lock held."""
    contract = contract_of(deployment, claim)
    if contract is None:
        raise InputError(f"the contract of claim {claim.id} is no longer in the config")
    window = contract.window_of_month(claim.first_day)
    assessment = assess_validated(deployment.contract(claim.vendor, claim.contract), window)
    follow(deployment, assessment)
    return get_claim(deployment.ledger, claim.id), assessment


def bundle_of(deployment: Deployment, claim: Claim) -> Bundle:
    """What was filed; for a claim that has not been, what would be filed now."""
    with deployment.ledger.lock(LOCK):
        sending.resolve_interrupted(deployment)
        claim = get_claim(deployment.ledger, claim.id)
        filed = sending.stored_bundle(deployment.ledger, claim)
        if filed and claim.state not in UNFILED_OR_EXPIRED:
            return filed
        claim, assessment = refreshed(deployment, claim)
    bundle = build_bundle(deployment, claim, assessment, even_if_changed=True)
    if bundle is None:
        raise InputError(f"claim {claim.id} has no letter: the evidence no longer earns a credit")
    return bundle


def _act_on(deployment: Deployment, claim: Claim) -> Claim:
    if is_due_a_chaser(deployment, claim):
        return chase(deployment, claim, SYSTEM)
    claim, assessment = refreshed(deployment, claim)
    bundle = build_bundle(deployment, claim, assessment) if is_due(deployment, claim) else None
    return sending.send_claim(deployment, claim, bundle, SYSTEM) if bundle else claim

"""The pass that files, expires and reminds. It works from the ledger, so it misses nothing."""

from vendorwatch import outbox
from vendorwatch.alerts.alert import raise_alert
from vendorwatch.claims.bundle import Bundle, build_bundle
from vendorwatch.claims.claim import LOCK, SYSTEM, UNFILED, Claim, State, all_claims, get_claim
from vendorwatch.claims.notices import expiry_alert, reminder_for
from vendorwatch.claims.preparing import draft_of, follow, validated_assessment
from vendorwatch.claims.rules import contract_of, files_at
from vendorwatch.claims.sending import (
    CLAIMS,
    RETRACTIONS,
    resolve_interrupted,
    send_claim,
    send_retractions,
    stored_bundle,
)
from vendorwatch.compliance import Assessment
from vendorwatch.deployment import Deployment
from vendorwatch.errors import InputError


def is_due(deployment: Deployment, claim: Claim) -> bool:
    due = files_at(deployment, claim)
    return due is not None and due <= deployment.now()


def work_due(deployment: Deployment) -> list[str]:
    """Names what `file_due_claims` would act on. Cheap enough for a sensor."""
    ledger, now = deployment.ledger, deployment.now()
    in_doubt = [m for m in outbox.unsettled(ledger, CLAIMS) if m.state is outbox.State.SENDING]
    return [each.key for each in in_doubt + outbox.unsettled(ledger, RETRACTIONS)] + [
        claim.id
        for claim in all_claims(ledger)
        if claim.state in UNFILED
        and contract_of(deployment, claim)
        and (is_due(deployment, claim) or claim.is_late(now))
    ]


def file_due_claims(deployment: Deployment) -> list[Claim]:
    """Returns the claims that it acted on, as they now stand."""
    handled, failures = [], []
    with deployment.ledger.lock(LOCK):
        send_retractions(deployment)
        due = work_due(deployment)
        for claim in all_claims(deployment.ledger):
            try:
                handled += [_file_if_still_due(deployment, claim)] if claim.id in due else []
            except Exception as failure:  # one claim's trouble must not cost another its deadline
                failures.append(failure)
    remind(deployment)
    if failures:
        raise failures[0]
    return handled


def remind(deployment: Deployment) -> None:
    for claim in all_claims(deployment.ledger):
        is_orphan = claim.state in UNFILED and contract_of(deployment, claim) is None
        if is_orphan and claim.is_late(deployment.now()):
            raise_alert(deployment, expiry_alert(claim))
        elif reminder := reminder_for(deployment, claim):
            raise_alert(deployment, reminder)


def refreshed(deployment: Deployment, claim: Claim) -> tuple[Claim, Assessment]:
    """The claim brought up to date with the evidence. Call with the claims lock held."""
    contract = contract_of(deployment, claim)
    if contract is None:
        raise InputError(f"the contract of claim {claim.id} is no longer in the config")
    window = contract.window_holding(claim.first_day)
    assessment = validated_assessment(deployment, claim.vendor, claim.contract, window)
    return follow(deployment, assessment) or claim, assessment


def bundle_to_file(deployment: Deployment, claim: Claim, assessment: Assessment) -> Bundle | None:
    """None if evidence that has only just arrived changes what the claim should ask."""
    bundle, restated = build_bundle(deployment, assessment)
    fresh = draft_of(deployment, restated)
    return bundle if fresh and fresh.asks == claim.asks else None


def bundle_of(deployment: Deployment, claim: Claim) -> Bundle:
    """What was filed; for a claim that has not been, what would be filed now."""
    with deployment.ledger.lock(LOCK):
        resolve_interrupted(deployment)
        claim = get_claim(deployment.ledger, claim.id)
        filed = stored_bundle(deployment.ledger, claim)
        if filed and claim.state not in (*UNFILED, State.EXPIRED):
            return filed
        claim, assessment = refreshed(deployment, claim)
    if draft_of(deployment, assessment) is None:
        raise InputError(f"claim {claim.id} has no letter: the evidence no longer earns a credit")
    return build_bundle(deployment, assessment)[0]


def _file_if_still_due(deployment: Deployment, claim: Claim) -> Claim:
    claim, assessment = refreshed(deployment, claim)
    bundle = bundle_to_file(deployment, claim, assessment) if is_due(deployment, claim) else None
    return send_claim(deployment, claim, bundle, SYSTEM) if bundle else claim

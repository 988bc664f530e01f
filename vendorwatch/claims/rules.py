"""When a claim files itself, and when it waits for a person."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from vendorwatch.claims.claim import Claim, State
from vendorwatch.compliance import Assessment
from vendorwatch.config.contract import Contract
from vendorwatch.deployment import Deployment
from vendorwatch.instants import Instant, midnight, millis
from vendorwatch.outbox import message_with
from vendorwatch.words import moment

_SAFETY_MARGIN = timedelta(days=2)


def contract_of(deployment: Deployment, claim: Claim) -> Contract | None:
    """None if the config no longer has the contract, or no longer has the claim's window."""
    vendor = deployment.config.vendors.get(claim.vendor)
    contract = vendor.contracts.get(claim.contract) if vendor else None
    if contract and contract.window_holding(claim.first_day).label == claim.window_label:
        return contract
    return None


def reasons_to_wait(deployment: Deployment, assessment: Assessment) -> list[str]:
    statement = assessment.statement
    contract = deployment.config.vendor(assessment.vendor).contracts[assessment.contract]
    first_seen = deployment.first_seen[assessment.vendor, assessment.contract]
    reasons = {
        "the contract requires approval": contract.filing
        and contract.filing.approval == "required",
        "its window closed before vendorwatch first saw the contract, so it may have been "
        "claimed already": statement.window.end <= first_seen,
        "the terms are unverified": not contract.verified,
        "downtime is uncorroborated, so our own network could explain it": statement.uncorroborated,
        "an incident is still open": assessment.has_open_incident,
        "a config edit changed the amount": assessment.moved_by_edit,
    }
    return [reason for reason, applies in reasons.items() if applies]


def files_at(deployment: Deployment, claim: Claim) -> Instant | None:
    """When the claim is due to be sent, or None if that takes a person or a delivered alert."""
    contract = contract_of(deployment, claim)
    if contract is None or contract.filing is None:
        return None
    if claim.state is State.APPROVED:
        return 0
    if claim.state is not State.DRAFT or claim.waits_because:
        return None
    moments = []
    announcement = message_with(deployment.ledger, claim.announced_by or "")
    if announcement and announcement.sent_at:
        moments.append(max(claim.window_end, announcement.sent_at) + millis(contract.filing.review))
    if claim.deadline:
        moments.append(midnight(claim.deadline - _SAFETY_MARGIN, ZoneInfo(claim.timezone)))
    return min(moments, default=None)


def next_step(deployment: Deployment, claim: Claim) -> str:
    """What happens to an unfiled claim next, and what a person can do."""
    command = f"`vendorwatch claims {{}} {claim.id}`".format
    contract = contract_of(deployment, claim)
    if contract is None:
        return (
            f"Its contract has left the config. Put it back, or drop it with {command('withdraw')}."
        )
    if claim.state is State.HELD:
        return f"It is on hold. Release it with {command('approve')}."
    if contract.filing is None:
        return (
            f"No filing channel is set. Send the vendor what `vendorwatch claims export {claim.id} "
            f"DIR` writes, then record that with {command('file')}."
        )
    if claim.state is State.APPROVED:
        return f"It is approved, and the next pass files it. {command('hold')} stops that."
    if claim.waits_because:
        why = "; ".join(claim.waits_because)
        return f"It waits for approval because {why}. Approve it with {command('approve')}."
    due = files_at(deployment, claim) if claim.announced_by else None
    when = f"by {moment(due)}" if due else "after its review period"
    return f"It files itself {when}. Read it with {command('show')}; {command('hold')} stops it."

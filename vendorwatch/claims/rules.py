"""When a claim files itself, and what happens to it next."""

import os
import socket
from datetime import timedelta
from zoneinfo import ZoneInfo

from vendorwatch.claims.claim import Claim, Purpose, State
from vendorwatch.config.contract import Contract
from vendorwatch.config.filing import Filing
from vendorwatch.deployment import Deployment
from vendorwatch.instants import Instant, midnight, millis
from vendorwatch.outbox import message_with
from vendorwatch.words import moment

DEPLOYMENT_VARIABLE = "VENDORWATCH_DEPLOYMENT"
_SAFETY_MARGIN = timedelta(days=2)


def contract_of(deployment: Deployment, claim: Claim) -> Contract | None:
    """None if the config no longer has the contract, or no longer has the claim's window."""
    vendor = deployment.config.vendors.get(claim.vendor)
    contract = vendor.contracts.get(claim.contract) if vendor else None
    if contract and contract.window_of_month(claim.first_day).label == claim.window_label:
        return contract
    return None


def why_not_from_here(deployment: Deployment) -> str | None:
    """None if this is the deployment that may write to vendors."""
    wanted = deployment.config.filing_deployment
    own = os.environ.get(DEPLOYMENT_VARIABLE) or socket.gethostname()
    if wanted in (None, own):
        return None
    return f"only the deployment {wanted!r} writes to vendors, and this is {own!r}"


def filing_of(deployment: Deployment, claim: Claim) -> Filing | None:
    """None unless this deployment can send the claim."""
    contract = contract_of(deployment, claim)
    can_send = contract and contract.sends_claims and not why_not_from_here(deployment)
    return contract.filing if contract and can_send else None


def files_at(deployment: Deployment, claim: Claim) -> Instant | None:
    """When the claim is due to be sent, or None if that takes a person or a delivered alert."""
    filing = filing_of(deployment, claim)
    if filing and claim.state is State.APPROVED:
        return 0
    if filing is None or claim.state is not State.DRAFT or claim.waits_because:
        return None
    moments = []
    announcement = message_with(deployment.ledger, claim.announced_by or "")
    if announcement and announcement.sent_at:
        ripe = 0 if claim.kind is Purpose.NOTICE else claim.window_end
        moments.append(max(ripe, announcement.sent_at) + millis(filing.review))
    if claim.deadline:
        moments.append(midnight(claim.deadline - _SAFETY_MARGIN, ZoneInfo(claim.timezone)))
    return min(moments, default=None)


def next_step(deployment: Deployment, claim: Claim) -> str:
    """What happens to an unfiled claim next, and what a person can do."""
    contract = contract_of(deployment, claim)
    if contract is None:
        withdraw = f"`vendorwatch claims withdraw {claim.id}`"
        return f"Its contract has left the config. Put it back, or drop it with {withdraw}."
    step = _step(deployment, contract, claim)
    if missing := contract.missing_details:
        step += f" The vendor demands {' and '.join(missing)}: add that under `details`."
    return step


def _step(deployment: Deployment, contract: Contract, claim: Claim) -> str:
    command = f"`vendorwatch claims {{}} {claim.id}`".format
    why = "; ".join(claim.waits_because)
    if claim.state is State.UNCERTAIN:
        return (
            f"It may not have arrived. Ask the vendor, then run {command('file')} with --by-hand "
            "if it did, or with --again."
        )
    if claim.state is State.HELD:
        return f"It is on hold. Release it with {command('approve')}."
    if not contract.sends_claims:
        return (
            f"{'It is filed by hand' if contract.filing else 'No filing channel is set'}. "
            f"Send the vendor what `vendorwatch claims export {claim.id} DIR` writes, then record "
            f"that with {command('file')}." + (f" Note that {why}." if why else "")
        )
    if elsewhere := why_not_from_here(deployment):
        return f"It is not filed from here: {elsewhere}."
    if claim.state is State.APPROVED:
        return f"It is approved, and the next pass files it. {command('hold')} stops that."
    if why:
        return f"It waits for approval because {why}. Approve it with {command('approve')}."
    due = files_at(deployment, claim)
    if due and due <= deployment.now():
        return "Its time for review is over, so it is being filed now."
    when = "after its review period"
    if due:
        when = f"by {moment(due)}" if claim.announced_by else f"{when}, or else by {moment(due)}"
    return f"It files itself {when}. Read it with {command('show')}; {command('hold')} stops it."

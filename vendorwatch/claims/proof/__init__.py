"""What must be shown before a claim leaves with no person's approval."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from vendorwatch.claims.claim import Claim
from vendorwatch.claims.proof.case import Case, Gap, Obligation
from vendorwatch.claims.proof.conditions import CONDITIONS
from vendorwatch.claims.proof.first_asking import FIRST_ASKING
from vendorwatch.claims.proof.instrument import INSTRUMENT
from vendorwatch.claims.proof.plausible import PLAUSIBLE
from vendorwatch.claims.proof.scope import SCOPE
from vendorwatch.claims.proof.settled import SETTLED
from vendorwatch.claims.proof.terms import TERMS
from vendorwatch.compliance.assessment import Assessment
from vendorwatch.config.contract import Contract
from vendorwatch.deployment import BoundContract, Deployment

OBLIGATIONS = [INSTRUMENT, SCOPE, TERMS, CONDITIONS, FIRST_ASKING, SETTLED, PLAUSIBLE]


def with_proof(
    deployment: Deployment, assessment: Assessment, claim: Claim, earlier: Sequence[Claim] = ()
) -> Claim:
    """The claim with its checklist, and with the reasons for which it waits."""
    case = Case(deployment, assessment, claim, earlier)
    found = [(each, list(dict.fromkeys(each.gaps(case)))) for each in OBLIGATIONS]
    gaps = [*_by_choice(case.contract.settings), *(gap for _, own in found for gap in own)]
    reasons = list(dict.fromkeys(gap.reason for gap in gaps))
    return replace(claim, waits_because=reasons, proof=[_entry(*each) for each in found])


def reasons_to_wait(deployment: Deployment, assessment: Assessment, claim: Claim) -> list[str]:
    return with_proof(deployment, assessment, claim).waits_because


def foreseen_gaps(contract: BoundContract) -> list[Gap]:
    """What would hold a claim for an outage that began now."""
    found = (gap for each in OBLIGATIONS for gap in each.foreseen(contract))
    return [*_by_choice(contract.settings), *dict.fromkeys(found)]


def _by_choice(contract: Contract) -> list[Gap]:
    if contract.filing and contract.filing.approval == "required":
        return [Gap("the contract requires approval", "Remove `filing.approval`.")]
    return []


def _entry(obligation: Obligation, gaps: list[Gap]) -> dict[str, Any]:
    reasons = "; ".join(dict.fromkeys(gap.reason for gap in gaps))
    return {
        "code": obligation.code,
        "shown": not gaps,
        "message": reasons or obligation.when_shown,
        "remedy": " ".join(dict.fromkeys(gap.remedy for gap in gaps)) or None,
        "repeats": [gap.reason for gap in gaps if gap.is_a_repeat],
    }

"""Whether a contract's claims could leave with no person's help."""

from typing import Literal, NamedTuple

from vendorwatch.claims.proof import foreseen_gaps
from vendorwatch.claims.proof.case import Gap
from vendorwatch.deployment import BoundContract


class Outlook(NamedTuple):
    code: Literal["always", "partly", "never"]  # for a claim that has its proof
    message: str


def outlook_of(contract: BoundContract) -> Outlook | None:
    """None for an objective, which makes no claim."""
    settings = contract.settings
    if not settings.pays_credits:
        return None
    gaps = foreseen_gaps(contract)
    if not settings.sends_claims:
        gaps.insert(0, Gap("it has no channel to file by", "Set one under `filing`."))
    elif elsewhere := contract.deployment.why_not_from_here:
        gaps.insert(0, Gap(elsewhere, "That is expected on a copy, such as staging."))
    if not gaps:
        return Outlook("always", "a fully proven claim is filed unattended")
    held = {gap.series for gap in gaps}
    why = " Also, ".join(f"{gap.reason}. {gap.remedy}" for gap in gaps)
    if None in held or held >= set(settings.evidence):
        return Outlook("never", f"could never file unattended as it stands: {why}")
    return Outlook(
        "partly", f"files unattended, but not on {' or '.join(sorted(filter(None, held)))}: {why}"
    )

"""Whether a contract's claims could leave with no person's help."""

from vendorwatch.claims.proof import foreseen_gaps
from vendorwatch.claims.proof.case import Gap
from vendorwatch.deployment import BoundContract


def obstacle_to_filing(contract: BoundContract) -> tuple[str, str] | None:
    """A code and a message, for a contract that pays credits and whose claims would wait."""
    settings, gaps = contract.settings, foreseen_gaps(contract)
    if not settings.sends_claims:
        gaps.insert(0, Gap("it has no channel to file by", "Set one under `filing`."))
    if not (gaps and settings.pays_credits):
        return None
    held = {gap.series for gap in gaps}
    why = " Also, ".join(f"{gap.reason}. {gap.remedy}" for gap in gaps)
    if None in held or held >= set(settings.evidence):
        return "never_unattended", f"could never file unattended as it stands: {why}"
    return "partly_unattended", f"files unattended, except where {why}"

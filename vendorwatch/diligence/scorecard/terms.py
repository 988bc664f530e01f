"""How good a contract's terms are for the buyer: a point for each of five things."""

from fractions import Fraction

from vendorwatch.contracts.review import Topic, remarks_on
from vendorwatch.diligence.dossier import Dossier
from vendorwatch.sla.values import ratio, written

_THREE_NINES = Fraction(999, 1000)
# Each point is lost to any one of these findings, most of them from the contract's review.
_LOST_TO = (
    {"low_commitment": "under 99.9%"},
    {"unstated_credit": "credits of no stated size", "tier_gap": "a gap between credit tiers"},
    {"long_window": "a window over a month", "unlimited_maintenance": "unlimited maintenance"},
    {"no_termination_right": "no right to leave"},
    {"sole_remedy": "credits as the sole remedy", "vendor_measures": "the vendor as sole judge"},
)


def points_for_terms(dossier: Dossier, name: str) -> tuple[Fraction, str] | None:
    """None unless it is an uptime promise that pays. One with no credits is the user's own aim."""
    contract = dossier.deployment.contract(dossier.name, name)
    window = contract.settings.window_holding(contract.today)
    terms = contract.settings.version_in(window)
    has_ended = (contract.settings.ends or window.last_day) < window.first_day
    if has_ended or not (terms.credits and terms.counts_time):
        return None
    codes = {remark.code for remark in remarks_on(contract) if remark.topic is Topic.TERMS}
    if ratio(terms.commitment) < _THREE_NINES:
        codes.add("low_commitment")
    faults = [words for causes in _LOST_TO for code, words in causes.items() if code in codes]
    doubt = "" if terms.verified else " (unverified)"
    words = f"the contract “{name}”{doubt}, at {written(terms.commitment)}"
    against = f": {'; '.join(faults)}" if faults else ""
    return Fraction(sum(codes.isdisjoint(causes) for causes in _LOST_TO)), words + against

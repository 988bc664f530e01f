"""A claim as it was shown to a person, who may decide on it much later."""

from typing import NamedTuple

from vendorwatch.claims.claim import Claim
from vendorwatch.claims.store import history_of
from vendorwatch.ledger.database import Ledger
from vendorwatch.util.errors import InputError
from vendorwatch.util.hashing import digest


class Seen(NamedTuple):
    asks: str
    standing: str  # a digest of its state, of why it waits and of what it has received
    events: int

    @classmethod
    def of(cls, ledger: Ledger, claim: Claim) -> "Seen":
        return cls(claim.asks, _standing(claim), len(history_of(ledger, claim.id)))

    def require_no_decision_since(self, ledger: Ledger, claim: Claim) -> None:
        """This is what makes a second click, or one that is delivered again, do nothing."""
        since = history_of(ledger, claim.id)[self.events :]
        if decision := next((each for each in reversed(since) if each.is_decision), None):
            raise InputError(f"{claim.name} was already {decision.wording} by {decision.author}")

    def require_unchanged(self, claim: Claim) -> None:
        if claim.asks != self.asks:
            raise InputError(f"{claim.name} now asks for {claim.asks}, and not for {self.asks}")
        if _standing(claim) != self.standing:
            raise InputError(f"{claim.name} has changed since it was shown")


def _standing(claim: Claim) -> str:
    return digest([claim.state, claim.waits_because, *filter(None, [claim.received])])[:12]

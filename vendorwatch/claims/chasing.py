"""Following up a filed claim that gets no answer."""

from vendorwatch.alerts.alert import Alert
from vendorwatch.claims import filing_policy
from vendorwatch.claims.claim import Claim, Event, Purpose, State
from vendorwatch.claims.letter.text import follow_up_letter
from vendorwatch.claims.reminders import claim_alert
from vendorwatch.claims.sending import queue_follow_up, send_follow_ups
from vendorwatch.claims.store import history_of, save
from vendorwatch.config.alerts import AlertKind
from vendorwatch.deployment import Deployment
from vendorwatch.util.formatting import plural
from vendorwatch.util.instants import DAY, millis

_MOST_AUTOMATIC_CHASERS = 3


def is_due_a_chaser(deployment: Deployment, claim: Claim) -> bool:
    filing = filing_policy.filing_of(deployment, claim)
    if not filing or filing.chase != "automatic" or claim.state is not State.FILED:
        return False
    may_chase = _chasers(deployment, claim) < _MOST_AUTOMATIC_CHASERS
    return may_chase and _silence(deployment, claim)[1] > 0


def unanswered_alert(deployment: Deployment, claim: Claim) -> Alert | None:
    """Once for each `chase_after` that goes by with nothing recorded."""
    since, periods = _silence(deployment, claim)
    if not periods or is_due_a_chaser(deployment, claim):
        return None
    days = plural((deployment.now() - since) // DAY, "day")
    action = (
        f"Chase it with {claim.command('chase')}, or record the answer with "
        f"{claim.command('settle')} or {claim.command('dispute')}."
    )
    title = f"{claim.name} has had no answer for {days}"
    return claim_alert(claim, AlertKind.UNANSWERED, f"{since}/{periods}", title, action)


def chase(deployment: Deployment, claim: Claim, author: str, note: str = "") -> Claim:
    """With no channel, it only records that a person has. Call with the claims lock held."""
    tag = f"{claim.id}/reminder-{_chasers(deployment, claim) + 1}"
    letter = None
    if filing_policy.has_channel(deployment, claim):
        letter = follow_up_letter(deployment, "reminder.txt", claim, tag, note)
    with deployment.ledger.transaction() as connection:
        save(connection, claim, Event(deployment.now(), "chased", author, note))
        if letter:
            queue_follow_up(deployment, connection, claim, letter, "reminder")
    send_follow_ups(deployment, claim.vendor)
    return claim


def _chasers(deployment: Deployment, claim: Claim) -> int:
    return sum(event.action == "chased" for event in history_of(deployment.ledger, claim.id))


def _silence(deployment: Deployment, claim: Claim) -> tuple[int, int]:
    """When something was last recorded, and how many times `chase_after` has gone by since."""
    if claim.kind is Purpose.NOTICE or claim.state not in (State.FILED, State.DISPUTED):
        return 0, 0
    filing = filing_policy.filing_settings(deployment, claim)
    patience = millis(filing.chase_after) if filing else 14 * DAY
    # An archive can hold a claim whose history was not yet sealed, and a restore then has none.
    history = history_of(deployment.ledger, claim.id)
    since = max((event.at for event in history), default=claim.window_end)
    return since, max(0, deployment.now() - since) // patience

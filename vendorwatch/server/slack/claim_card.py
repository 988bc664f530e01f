"""A claim's message as the claim stands now: its sum, proof, history and buttons."""

from collections.abc import Iterator, Sequence
from typing import Any

from vendorwatch.alerts.slack_blocks import (
    Action,
    Block,
    button,
    escaped,
    link,
    markup,
    mention,
    plain,
    row_of,
    words,
)
from vendorwatch.claims.claim import UNFILED, WITH_VENDOR, Claim, Purpose, State
from vendorwatch.claims.confirmations import conditions_of
from vendorwatch.claims.conversation import waiting_answer
from vendorwatch.claims.credits.arrival import Arrival
from vendorwatch.claims.filing_policy import contract_of, files_at, has_channel
from vendorwatch.claims.own_figure import is_open_to_a_figure
from vendorwatch.claims.reminders import page_of
from vendorwatch.claims.seen import Seen
from vendorwatch.claims.store import history_of
from vendorwatch.deployment import Deployment
from vendorwatch.server.slack.credit_buttons import money_blocks
from vendorwatch.util.formatting import moment, one_line, plural
from vendorwatch.util.hashing import digest

_LISTED_EVENTS = 5
_LISTED_CONDITIONS = 20
_ICONS = {
    State.HELD: ":double_vertical_bar:",
    State.FILED: ":outbox_tray:",
    State.UNCERTAIN: ":warning:",
    State.DISPUTED: ":warning:",
    State.PAID: ":white_check_mark:",
    State.DENIED: ":x:",
    State.EXPIRED: ":x:",
    State.WITHDRAWN: ":heavy_minus_sign:",
}
_STANDINGS = {
    State.HELD: "is on hold",
    State.APPROVED: "is approved",
    State.UNCERTAIN: "may or may not have been sent",
    State.EXPIRED: "has missed its deadline",
}


def claim_card(
    deployment: Deployment, claim: Claim, mentions: Sequence[str] = ()
) -> dict[str, Any]:
    """The `text` and `blocks` of a message."""
    title = f"{claim.name} {_standing(claim)}"
    facts = (
        f"It asks {claim.vendor} for {claim.asks} under {claim.contract} for {claim.window_label}."
    )
    facts += f" {_what_next(deployment, claim)}".rstrip()
    opening = link(deployment.ui_url + page_of(claim), "Open in Dagster")
    events = [
        f"{moment(each.at)}: {each.wording} by {each.author}"
        + (each.note and f" ({one_line(each.note, 200)})")
        for each in history_of(deployment.ledger, claim.id)[-_LISTED_EVENTS:]
    ]
    return {
        "text": escaped(f"{title}\n{facts}"),
        "blocks": [
            markup(f"{_ICONS.get(claim.state, ':moneybag:')} *{escaped(title)}*"),
            words(facts),
            *_checklist(claim),
            *_conditions(deployment, claim),
            *row_of(list(_buttons(deployment, claim))),
            *money_blocks(deployment, claim),
            *([{"type": "context", "elements": [plain("\n".join(events))]}] if events else []),
            markup(" ".join([opening, *map(mention, mentions)])),
        ],
    }


def _standing(claim: Claim) -> str:
    if claim.state is State.DRAFT:
        return "is ready" if claim.files_itself else "waits for a person"
    return _STANDINGS.get(claim.state, f"is {claim.standing}")


def _what_next(deployment: Deployment, claim: Claim) -> str:
    if claim.state not in (*UNFILED, State.UNCERTAIN):
        reference = f"Reference: {claim.reference.strip()}." if claim.reference else ""
        return f"{reference} {Arrival.of(deployment, claim).summary}".strip()
    left = claim.days_left(deployment.now())
    when = "" if left is None or left < 0 else f", in {plural(left, 'day')}" if left else ", today"
    return f"Deadline: {claim.due or 'none is set'}{when}.\n{_step(deployment, claim)}"


def _step(deployment: Deployment, claim: Claim) -> str:
    if contract_of(deployment, claim) is None:
        return "Its contract has left the config, so nothing can be done with it here."
    if claim.state is State.UNCERTAIN:
        return "Ask the vendor whether it arrived. It is not sent again by itself."
    if claim.state is State.HELD:
        return "It is not filed until someone approves it."
    if not has_channel(deployment, claim):
        return "Send the vendor the files in this thread, then record that here."
    if elsewhere := deployment.why_not_from_here:
        return f"It is not filed from here: {elsewhere}."
    if claim.state is State.APPROVED:
        return "The next run files it."
    if any(entry["repeats"] for entry in claim.proof):
        return "The vendor may have it already. If so, record that, and do not approve it."
    if claim.waits_because:
        return "It is not filed until someone approves it."
    due = files_at(deployment, claim)
    return (
        f"It files itself {f'by {moment(due)}' if due else 'after its review'}, unless it is held."
    )


def _checklist(claim: Claim) -> list[Block]:
    """What is missing comes first, so that a long list cannot cut it off."""
    entries = sorted(claim.checklist, key=lambda entry: entry["shown"])
    lines = [
        f"✓ {entry['code']}: {entry['message']}"
        if entry["shown"]
        else f"✗ {entry['code']} is not proven: {one_line(entry['message'], 300)}"
        for entry in entries
    ]
    return [words("\n".join(["Proof", *lines]))] if lines else []


def _conditions(deployment: Deployment, claim: Claim) -> Iterator[Block]:
    if claim.state not in UNFILED or claim.kind is Purpose.NOTICE:
        return
    if contract_of(deployment, claim) is None:
        return
    conditions = conditions_of(
        deployment.contract(claim.vendor, claim.contract), claim.window_label
    )
    for each in [each for each in conditions if not each.is_met][:_LISTED_CONDITIONS]:
        about = {"claim": claim.id, "condition": condition_mark(each.text)}
        confirm = button(Action.CONFIRM, "Confirm that it is met", about)
        yield words(f"Condition {each.number}: {one_line(each.text, 400)}") | {"accessory": confirm}


def condition_mark(text: str) -> str:
    """A number would name another condition once the config has been edited."""
    return digest(text)[:12]


def _buttons(deployment: Deployment, claim: Claim) -> Iterator[Block]:
    seen = Seen.of(deployment.ledger, claim)
    about = {"claim": claim.id, "seen": seen, "currency": claim.currency}
    state, is_sent_by_us = claim.state, has_channel(deployment, claim)
    if state in UNFILED and contract_of(deployment, claim) is None:
        return
    if state is State.HELD or (state is State.DRAFT and is_sent_by_us):
        label = f"Approve {claim.money or claim.asks}"
        yield button(Action.APPROVE, label, about, style="primary")
    if state in UNFILED and is_open_to_a_figure(deployment.ledger, claim):
        # The currency of an earlier figure is not the fee's, and may be what is to be corrected.
        priced = about | {"currency": None if claim.amount else claim.currency}
        yield button(Action.APPROVE_AT, "Approve at an amount…", priced)
    if state in (State.DRAFT, State.APPROVED):
        yield button(Action.HOLD, "Hold", about)
    if state in (State.DRAFT, State.APPROVED, State.UNCERTAIN):
        label = "It arrived…" if state is State.UNCERTAIN else "Record as sent by hand…"
        yield button(Action.RECORD_FILING, label, about)
    if state is State.UNCERTAIN and is_sent_by_us:
        yield button(Action.FILE_AGAIN, "It did not arrive: send it again", about, style="danger")
    if state in (*WITH_VENDOR, State.DENIED, State.PAID) and claim.kind is not Purpose.NOTICE:
        if state in WITH_VENDOR and waiting_answer(history_of(deployment.ledger, claim.id)):
            yield button(Action.GRANTED, f"They granted {claim.money or 'it'}", about)
            yield button(Action.DENIED, "They denied it", about)
        verb = "Record" if state in WITH_VENDOR else "Correct"
        yield button(Action.RECORD_ANSWER, f"{verb} the vendor's answer…", about)
    if state in (State.FILED, State.DISPUTED, State.DENIED, State.PAID) and is_sent_by_us:
        yield button(Action.REPLY, "Reply…", about)

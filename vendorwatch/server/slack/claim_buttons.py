"""What the buttons on a claim do."""

from decimal import Decimal

from vendorwatch.alerts.slack_blocks import words
from vendorwatch.claims.actions import ClaimActions
from vendorwatch.claims.chasing import fate_of, last_reply_sent
from vendorwatch.claims.claim import UNFILED, Claim
from vendorwatch.claims.confirmations import conditions_of, confirm
from vendorwatch.claims.seen import Seen
from vendorwatch.claims.store import get_claim
from vendorwatch.pipeline.passes import revise_unfiled
from vendorwatch.server.slack.claim_card import claim_card, condition_mark
from vendorwatch.server.slack.interaction import Interaction, WrongEntry, choice_field, text_field
from vendorwatch.sla.money import Money, parse_amount
from vendorwatch.util.errors import InputError

_ANSWERS = {
    "full": "Granted in full",
    "less": "Granted another amount, and we accept it",
    "part": "Granted a part, and the rest stays open",
    "denied": "Denied, and we accept it",
    "disputed": "Denied or cut, and we dispute it",
}
_WITH_AN_AMOUNT = ("less", "part")


def show(click: Interaction) -> None:
    click.show(claim_card(click.deployment, _claim(click)))


def approve(click: Interaction) -> None:
    claim = _actions(click).approve(click.about["claim"])
    click.tell(f"You approved {claim.id} at {claim.asks}.")


def ask_about_amount(click: Interaction) -> None:
    claim = _claim(click)
    click.ask(
        "Approve at an amount",
        "Approve",
        words(
            f"The terms leave the sum of {claim.id} open; it asks for {claim.asks}. "
            "The letter will give your amount as our own figure, under your name."
        ),
        text_field("amount", f"The amount, such as 1200 {claim.currency or 'USD'}"),
        text_field("basis", "How you arrived at it, which the letter quotes", optional=True),
    )


def amount_named(form: Interaction) -> None:
    try:
        Money.payable(form.entered("amount"), form.about["currency"])
    except ValueError as error:
        raise WrongEntry("amount", f"The form {error}.") from None


def approve_at(form: Interaction) -> None:
    amount, basis = form.entered("amount"), form.entered("basis")
    claim = _actions(form).approve_at(form.about["claim"], amount, basis)
    form.tell(f"You approved {claim.id} at {claim.asks}.")


def hold(click: Interaction) -> None:
    claim = _actions(click).hold(click.about["claim"])
    click.tell(f"You put {claim.id} on hold.")


def file_again(click: Interaction) -> None:
    claim = _actions(click).file(click.about["claim"], again=True)
    click.tell(f"{claim.name} is now {claim.state}.")


def confirm_condition(click: Interaction) -> None:
    claim, deployment = _claim(click), click.deployment
    if claim.state not in UNFILED:
        raise InputError(f"claim {claim.id} is {claim.state}")
    [contract] = deployment.contracts(claim.vendor, claim.contract)
    with deployment.ledger.lock("conditions"):
        conditions = conditions_of(contract, claim.window_label)
        marked = {condition_mark(each.text): each for each in conditions}
        if not (condition := marked.get(click.about["condition"])):
            raise InputError("the contract no longer has that condition in those words")
        if condition.is_met:
            raise InputError(f"{condition.author} has already confirmed it")
        confirm(contract, claim.window_label, condition.number, click.author, "")
    revise_unfiled(contract)
    click.tell(f"You confirmed condition {condition.number} for {claim.window_label}.")


def ask_about_filing(click: Interaction) -> None:
    claim = _claim(click)
    click.ask(
        "Record the filing",
        "Record",
        words(
            f"This records that {claim.vendor} has {claim.id}, for {claim.asks}. Nothing is sent."
        ),
        text_field("reference", "The vendor's case or ticket number", optional=True),
    )


def record_filing(form: Interaction) -> None:
    reference = form.deployment.scrubber.clean(form.entered("reference"), 200) or None
    claim = _actions(form).file(form.about["claim"], by_hand=True, reference=reference)
    form.tell(f"{claim.name} is on record as filed.")


def ask_about_answer(click: Interaction) -> None:
    claim = _claim(click)
    in_all = "The amount granted in all" + (f", in {claim.currency}" if claim.currency else "")
    click.ask(
        "The vendor's answer",
        "Record",
        words(f"{claim.name} asked {claim.vendor} for {claim.asks}."),
        choice_field("answer", "What did they say?", _ANSWERS),
        text_field("amount", f"{in_all}, unless it is all or nothing", optional=True),
        text_field("note", "A note for the claim's history", optional=True),
    )


def amount_granted(form: Interaction) -> Decimal | None:
    answer, entered = form.entered("answer"), form.entered("amount")
    if answer not in _ANSWERS:
        raise WrongEntry("answer", "Choose one.")
    if answer not in _WITH_AN_AMOUNT:
        if entered:
            raise WrongEntry("amount", "This answer takes no amount. Clear it, or choose another.")
        return Decimal(0) if answer == "denied" else None
    try:
        amount = parse_amount(entered, form.about.get("currency"))
    except ValueError as error:
        raise WrongEntry("amount", f"The form {error}.") from None
    if not amount:
        raise WrongEntry("amount", "If nothing was granted, choose a denial.")
    return amount


def record_answer(form: Interaction) -> None:
    actions, id, answer = (
        _actions(form, form.entered("note")),
        form.about["claim"],
        form.entered("answer"),
    )
    if answer == "disputed":
        claim = actions.dispute(id)
    else:
        claim = actions.settle(id, amount_granted(form), part=answer == "part")
    is_more = claim.paid and claim.money and Decimal(claim.paid) > claim.money.amount
    slip = (
        f" {claim.paid} is more than it asked for; correct it if that is a slip." if is_more else ""
    )
    standing = "stays open for the rest" if answer == "part" else f"is now {claim.standing}"
    form.tell(f"{claim.name} {standing}.{slip}")


def record_grant(click: Interaction) -> None:
    claim = _actions(click).settle(click.about["claim"])
    click.tell(f"You recorded that {claim.vendor} granted {claim.asks}.")


def record_denial(click: Interaction) -> None:
    claim = _actions(click).settle(click.about["claim"], Decimal(0))
    click.tell(f"You recorded that {claim.vendor} denied {claim.id}.")


def ask_for_reply(click: Interaction) -> None:
    claim = _claim(click)
    click.ask(
        "Reply to the vendor",
        "Send",
        words(
            f"This goes to {claim.vendor}, in the thread of {claim.id}, signed as the claim was."
        ),
        text_field("text", "Your reply", multiline=True, max_length=3000),
    )


def send_reply(form: Interaction) -> None:
    claim = _actions(form).reply(form.about["claim"], form.entered("text"))
    form.tell(fate_of(last_reply_sent(form.deployment, claim)))


def _claim(interaction: Interaction) -> Claim:
    return get_claim(interaction.deployment.ledger, interaction.about["claim"])


def _actions(interaction: Interaction, note: str = "") -> ClaimActions:
    seen = Seen(*interaction.about["seen"])
    return ClaimActions(interaction.deployment, interaction.author, note, seen)

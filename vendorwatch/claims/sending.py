"""Claims and retractions on their way through the outbox. Call with the claims lock held."""

from dataclasses import replace
from functools import partial

from sqlalchemy import Connection, delete, select

from vendorwatch import outbox
from vendorwatch.alerts.alert import Kind, raise_alert
from vendorwatch.claims.bundle import Bundle
from vendorwatch.claims.channels import Channel, Letter, NoChannel, channel_for
from vendorwatch.claims.claim import Claim, Event, State, get_claim, save
from vendorwatch.claims.notices import claim_alert
from vendorwatch.claims.rules import contract_of
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.ledger import Ledger, upsert
from vendorwatch.evidence.schema import bundles
from vendorwatch.instants import DAY
from vendorwatch.outbox import Message

CLAIMS = "claims"
RETRACTIONS = "retractions"


def send_claim(deployment: Deployment, claim: Claim, bundle: Bundle, author: str) -> Claim:
    """Stores the intent with the bundle, and sends. A later try starts afresh from the evidence."""
    zipped = bundle.zipped()
    letter = Letter(claim.id, bundle.subject, bundle.letter)
    payload = _channel(deployment, claim).address(letter, zipped) | {"author": author}
    message = Message(
        f"{CLAIMS}/{claim.id}", CLAIMS, payload | {"claim": claim.id}, deployment.now()
    )
    with deployment.ledger.transaction() as connection:
        keep_bundle(connection, claim, zipped)
        outbox.queue(connection, message)
    if _advance(deployment, message).state is outbox.State.SENDING:
        resolve_interrupted(deployment)
    return get_claim(deployment.ledger, claim.id)


def keep_bundle(connection: Connection, claim: Claim, zipped: bytes) -> None:
    upsert(connection, bundles, claim_id=claim.id, zip=zipped, sealed_in=None)


def stored_bundle(ledger: Ledger, claim: Claim) -> Bundle | None:
    zipped = ledger.value(select(bundles.c.zip).filter_by(claim_id=claim.id))
    return Bundle.from_zip(zipped) if zipped else None


def queue_retraction(
    deployment: Deployment, connection: Connection, claim: Claim, letter: Letter
) -> None:
    payload = _channel(deployment, claim).address(letter, None) | {"claim": claim.id}
    key = f"{RETRACTIONS}/{claim.id}"
    outbox.queue(connection, Message(key, RETRACTIONS, payload, deployment.now()))


def send_retractions(deployment: Deployment) -> None:
    for message in outbox.unsettled(deployment.ledger, RETRACTIONS):
        _advance(deployment, message)
    resolve_interrupted(deployment)


def resolve_interrupted(deployment: Deployment) -> None:
    """Settles sends that lost their reply, before anything else may touch their claims."""
    for channel in (CLAIMS, RETRACTIONS):
        for message in outbox.unsettled(deployment.ledger, channel):
            if message.state is outbox.State.SENDING:
                _advance(deployment, message)


def _channel(deployment: Deployment, claim: Claim) -> Channel:
    contract = contract_of(deployment, claim)
    return channel_for(deployment, contract.filing) if contract and contract.filing else NoChannel()


def _advance(deployment: Deployment, message: Message) -> Message:
    claim = get_claim(deployment.ledger, message.payload["claim"])
    settle = _settle_claim if message.channel == CLAIMS else _settle_retraction
    sender = _channel(deployment, claim)
    return outbox.advance(deployment, message, sender, partial(settle, deployment, claim))


def _settle_claim(
    deployment: Deployment, claim: Claim, connection: Connection, message: Message
) -> None:
    now, author, reference = (
        deployment.now(),
        message.payload["author"],
        message.payload["reference"],
    )
    command = f"`vendorwatch claims {{}} {claim.id}{{}}`".format
    kind, occasion, note = Kind.FILING_PROBLEM, str(message.queued_at), f"Cause: {message.problem}."
    if message.state is outbox.State.SENT:
        filed = replace(claim, state=State.FILED, reference=message.receipt)
        save(connection, filed, Event(now, "filed", author, f"to {message.payload['to']}"))
        kind, title = Kind.FILED, f"Claim {claim.id} is filed"
        note = f"Sent to {message.payload['to']} as {message.receipt}."
        action = f"When the vendor answers, record it with {command('settle', '')}."
    elif message.state is outbox.State.UNCERTAIN:
        note = f"The send of {reference} to {message.payload['to']} was never confirmed."
        uncertain = replace(claim, state=State.UNCERTAIN, reference=reference)
        save(connection, uncertain, Event(now, "uncertain", author, note))
        title = f"Claim {claim.id} may or may not have been sent"
        action = (
            "It will not be sent again by itself. Check the mail log or ask the vendor, then run "
            f"{command('file', ' --by-hand')} if it arrived, or {command('file', ' --again')}."
        )
    elif message.state is outbox.State.SENDING:
        return
    else:
        if claim.state is not State.UNCERTAIN:
            connection.execute(delete(bundles).filter_by(claim_id=claim.id))
        occasion, title = str(now // DAY), f"Claim {claim.id} could not be sent"
        action = (
            "Fix the cause; every pass tries again. Or send it yourself and record that with "
            f"{command('file', ' --by-hand')}."
        )
    raise_alert(deployment, claim_alert(claim, kind, occasion, title, action, note), connection)


def _settle_retraction(
    deployment: Deployment, claim: Claim, connection: Connection, message: Message
) -> None:
    if message.state is outbox.State.SENT:
        save(connection, claim, Event(deployment.now(), "retracted", note=message.receipt or ""))
    elif message.state is not outbox.State.SENDING:
        title = f"The retraction of claim {claim.id} may not have reached the vendor"
        note = f"Cause: {message.problem or 'the send was interrupted'}."
        action = "Tell the vendor yourself that the claim is withdrawn."
        alert = claim_alert(claim, Kind.FILING_PROBLEM, "retraction", title, action, note)
        raise_alert(deployment, alert, connection)

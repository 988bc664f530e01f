"""Commands for a claim's life."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vendorwatch.cli import (
    claims_credits,
    claims_money,
    claims_replies,
    common,
    conditions,
)
from vendorwatch.cli.common import (
    By,
    ClaimId,
    Json,
    Month,
    Note,
    argument,
    valued,
)
from vendorwatch.cli.output import line_width, print_json, print_result, print_table, warn, wrapped
from vendorwatch.cli.spreadsheet import Csv, refuse_both
from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import moment, one_line
from vendorwatch.util.instants import iso

if TYPE_CHECKING:
    from vendorwatch.claims.actions import ClaimActions
    from vendorwatch.claims.claim import Claim
    from vendorwatch.deployment import Deployment

commands = typer.Typer(help="Prepare, review, file and settle credit claims.", no_args_is_help=True)
commands.add_typer(claims_credits.commands)
commands.add_typer(claims_money.commands)
commands.add_typer(claims_replies.commands)
commands.add_typer(conditions.for_claims)


def print_claims(claims: "list[Claim]", empty: str = "No claims.") -> None:
    headings = ["Claim", "State", "Asks for", "Deadline"]
    rows = [[claim.id, claim.state, claim.asks, claim.due] for claim in claims]
    if any(claim.balance for claim in claims):
        headings += ["Granted", "Received"]
        rows = [[*row, *claims_credits.sums(each)] for row, each in zip(rows, claims, strict=True)]
    print_table(headings, rows, empty)


def print_open_claims(deployment: "Deployment", claims: "list[Claim]") -> None:
    """Those that are unsettled or still await their credit, and what is asked about a credit."""
    from vendorwatch.claims.claim import UNSETTLED
    from vendorwatch.claims.credits.arrival import Arrival

    arrivals = [Arrival.of(deployment, claim) for claim in claims]
    awaited = {e.claim.id: e for e in arrivals if e.wait and not e.wait.is_legacy}
    open_ = [each for each in claims if each.state in UNSETTLED or each.id in awaited]
    print_claims(open_, "No open claims.")
    for each in awaited.values():
        print(f"\n{each.claim.name} awaits its credit.", *each.lines, sep="\n  ")


def _show_all(claims: "list[Claim]", json: bool) -> None:
    if json:
        print_json([claim.to_json() for claim in claims])
    else:
        print_claims(claims)


def _act(
    action: "Callable[[ClaimActions], Claim]",
    by: str | None,
    note: str,
    json: bool,
    detail: "Callable[[Claim], str]" = lambda claim: claim.balance,
) -> "Claim":
    from vendorwatch.claims.actions import ClaimActions
    from vendorwatch.claims.claim import MAY_BE_UNSENT
    from vendorwatch.claims.next_step import next_step

    with common.opened() as deployment:
        try:
            claim = action(ClaimActions(deployment, common.author(by), note))
        finally:
            common.deliver(deployment)
        step = next_step(deployment, claim) if claim.state in MAY_BE_UNSENT else ""
    state = f"{claim.name} is {claim.standing}. {detail(claim)}".strip()
    print_result(json, claim.to_json(), f"{state}\n{step}" if step else state)
    return claim


@commands.command()
def prepare(month: Month = None, json: Json = False) -> None:
    """Draft or update the claims for breached contracts.

    Without --month, it looks at every window that has evidence.
    """
    from vendorwatch.pipeline.passes import prepare_contract

    first_day = common.month_from("--month", month) if month else None
    with common.opened() as deployment:
        contracts = deployment.contracts()
        claims = [claim for each in contracts for claim in prepare_contract(each, first_day)]
        common.deliver(deployment)
    _show_all(claims, json)


@commands.command("list")
def list_(
    notices: Annotated[
        bool, typer.Option("--notices", help="Include notices in JSON or CSV output.")
    ] = False,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """List every claim, supplement and notice."""
    from vendorwatch.claims.store import all_claims, claims_and_notices

    refuse_both(json, csv)
    with common.opened() as deployment:
        listing = all_claims if (json or csv) and not notices else claims_and_notices
        if csv:
            claims_money.print_claims_csv(listing(deployment.ledger), deployment.now())
        else:
            _show_all(listing(deployment.ledger), json)


@commands.command()
def show(id: ClaimId, json: Json = False) -> None:
    """Show a claim's letter, proof and history."""
    from vendorwatch.claims.claim import MAY_BE_UNSENT
    from vendorwatch.claims.credits.arrival import Arrival
    from vendorwatch.claims.filing import bundle_of
    from vendorwatch.claims.next_step import next_step
    from vendorwatch.claims.store import get_claim, history_of

    with common.opened() as deployment:
        claim = get_claim(deployment.ledger, id)
        try:
            bundle = bundle_of(deployment, claim)
            letter = f"Subject: {bundle.subject}\n\n{bundle.letter}"
            if bundle.font_warning:
                warn(bundle.font_warning)
        except InputError as error:
            letter = None
            warn(str(error))
        claim, history = get_claim(deployment.ledger, id), history_of(deployment.ledger, id)
        step = next_step(deployment, claim) if claim.state in MAY_BE_UNSENT else None
        arrival = Arrival.of(deployment, claim)
    if json:
        events = [asdict(event) | {"at": iso(event.at)} for event in history]
        print_json(arrival.to_json() | {"next_step": step, "history": events, "letter": letter})
        return
    print(letter or "")
    proof = [
        (
            each["code"],
            "shown" if each["shown"] else "missing",
            each["message"],
            each["remedy"] or "",
        )
        for each in claim.checklist
    ]
    print_table(["Proof", "State", "Why", "What would show it"], proof)
    print()
    rows = [(moment(event.at), event.wording, event.author, event.summary) for event in history]
    print_table(["When", "What", "Who", "Note"], rows)
    print()
    for line in (f"{claim.name} is {claim.standing}. {step or ''}", *arrival.lines):
        print(wrapped(line, line_width()))


@commands.command()
def approve(
    id: ClaimId,
    note: Note = "",
    by: By = None,
    json: Json = False,
    amount: Annotated[
        str | None, valued("N", "The amount to ask for, if the terms do not determine one.")
    ] = None,
    basis: Annotated[
        str, valued("TEXT", "How you worked out --amount. The letter quotes it.")
    ] = "",
) -> None:
    """Approve a claim, so that the next run files it.

    The approval is for the claim's current amount, or for the one that you give.
    """
    if amount is not None:
        _act(lambda actions: actions.approve_at(id, amount, basis), by, note, json, _asked)
        if by is None:
            warn(
                f"The letter says that {common.author(by)} set this sum. "
                "To give another name, approve it again with --by NAME."
            )
    elif basis:
        raise InputError("--basis explains an --amount, and none is given")
    else:
        _act(lambda actions: actions.approve(id), by, note, json, _asked)


def _asked(claim: "Claim") -> str:
    return f"It asks for {claim.asks}."


@commands.command()
def hold(id: ClaimId, note: Note = "", by: By = None, json: Json = False) -> None:
    """Keep a claim from being filed until it is approved."""
    _act(lambda actions: actions.hold(id), by, note, json)


@commands.command()
def file(
    id: ClaimId,
    by_hand: Annotated[
        bool, typer.Option("--by-hand", help="Record that you sent the claim yourself.")
    ] = False,
    reference: Annotated[
        str | None, valued("TEXT", "Record the vendor's ticket number, and send nothing.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Resend a claim whose delivery is uncertain.")
    ] = False,
    late: Annotated[
        bool, typer.Option("--late", help="Send the claim although its deadline has passed.")
    ] = False,
    note: Note = "",
    by: By = None,
    json: Json = False,
) -> None:
    """Send a claim to the vendor now. For a draft, this counts as your approval.

    If the contract has no filing channel, this records that you have sent the claim yourself.
    Exits with 1 if the claim does not end up filed.
    """
    ticket = reference and one_line(reference, 200)
    how = {"by_hand": by_hand, "again": again, "late": late}
    claim = _act(lambda actions: actions.file(id, reference=ticket, **how), by, note, json, _known)
    raise typer.Exit(claim.state not in ("filed", "disputed", "paid", "denied"))


def _known(claim: "Claim") -> str:
    return f"Its reference is {claim.reference}." if claim.reference else ""


@commands.command()
def withdraw(id: ClaimId, note: Note = "", by: By = None, json: Json = False) -> None:
    """Withdraw a claim.

    If it was already filed, the vendor is sent a retraction that includes your --note.
    """
    _act(lambda actions: actions.withdraw(id), by, note, json)


@commands.command()
def chase(id: ClaimId, note: Note = "", by: By = None, json: Json = False) -> None:
    """Remind the vendor of a filed claim.

    The reminder includes your --note. If the contract has no filing channel, this records that you
    have sent a reminder yourself.
    """
    _act(lambda actions: actions.chase(id), by, note, json)


@commands.command()
def dispute(id: ClaimId, note: Note = "", by: By = None, json: Json = False) -> None:
    """Record that the vendor disputes a filed claim."""
    _act(lambda actions: actions.dispute(id), by, note, json)


@commands.command()
def settle(
    id: ClaimId,
    amount: Annotated[
        str | None, valued("N", "The total granted, or 0 for a refusal. Default: the full claim.")
    ] = None,
    part: Annotated[
        bool, typer.Option("--part", help="Keep the claim open for the rest of the amount.")
    ] = False,
    note: Note = "",
    by: By = None,
    json: Json = False,
) -> None:
    """Record what the vendor granted, or that it refused."""
    granted = claims_credits.amount_for(id, amount)
    claim = _act(lambda actions: actions.settle(id, granted, part=part), by, note, json)
    if not granted:
        return
    money, again = claim.in_currency(granted), "If that is a slip, settle it again."
    if claim.days:
        warn(f"{money} is on record as money, in place of {claim.asks}. {again}")
    elif (asked := claim.money) and granted > asked.amount:
        warn(f"{money} is more than the {asked} that {id} asked for. {again}")


@commands.command()
def export(
    id: ClaimId,
    folder: Annotated[Path, argument("DIR", "The folder to create.")],
    json: Json = False,
) -> None:
    """Write a claim's letter and evidence to a new folder."""
    from vendorwatch.claims.filing import bundle_of
    from vendorwatch.claims.store import get_claim

    with common.opened() as deployment:
        bundle = bundle_of(deployment, get_claim(deployment.ledger, id))
    bundle.write_to(folder)
    if bundle.font_warning:
        warn(bundle.font_warning)
    shown = {"folder": str(folder), "files": sorted(bundle.files)}
    print_result(json, shown, f"Wrote {len(bundle.files)} files to {folder}.")


@commands.command()
def verify(
    path: Annotated[Path, argument("DIR", "The bundle, as a folder or a zip file.")],
    json: Json = False,
) -> None:
    """Recompute a claim from its bundle alone.

    A bundle is the letter and the evidence, as `claims export` writes them. Exits with 1 if
    anything in it was altered.
    """
    from vendorwatch.claims import verification

    problems = verification.verify(verification.read_bundle(path))
    words = "\n".join(problems) or "Every hash matches, and the claim follows from its evidence."
    print_result(json, {"verified": not problems, "problems": problems}, words)
    raise typer.Exit(bool(problems))

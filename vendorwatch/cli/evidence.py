"""Commands that show and correct the evidence, and that check its archive."""

import json as json_format
from typing import TYPE_CHECKING, Annotated

import typer

from probes.observation import Outcome
from vendorwatch.cli.common import By, Json, Zone, author, opened, parsed, valued
from vendorwatch.cli.output import print_result
from vendorwatch.sla.spans import Span
from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import moment, one_line, plural
from vendorwatch.util.instants import iso
from vendorwatch.util.time_parsing import TimeReader

if TYPE_CHECKING:
    from vendorwatch.evidence.observations import Record

commands = typer.Typer()
archive = typer.Typer(help="The sealed archive.", no_args_is_help=True)
commands.add_typer(archive, name="archive")

Vendor = Annotated[str, valued("NAME", "The vendor, as the config names it.")]


def observation_line(record: "Record") -> str:
    where = f" at {record.stage}" if record.stage else ""
    notes = [record.cause, record.quarantined and f"quarantined ({record.quarantined})"]
    head = f"{iso(record.at):24} {record.vendor} {record.series} {record.outcome}{where}"
    return one_line(f"{head} ({record.seconds:.3f} s) {'; '.join(filter(None, notes))}", 1000)


@commands.command()
def observations(vendor: str, series: str, json: Json = False) -> None:
    """List a series' stored observations, oldest first."""
    from vendorwatch.compliance.sources import require_series
    from vendorwatch.evidence.observations import scan, streams_of

    with opened() as deployment:
        names = require_series(deployment, vendor, series)
        records = scan(deployment.ledger, streams_of(deployment.ledger, vendor, names))
        if not json:
            for record in records:
                print(observation_line(record))
            return
        # A year is millions of rows, so the list is written as it is read.
        print("[", end="")
        for index, record in enumerate(records):
            print("," * bool(index), json_format.dumps(record.to_json()), sep="\n  ", end="")
        print("\n]")


@commands.command()
def annotate(
    vendor: str,
    series: str,
    start: Annotated[str, typer.Option("--from", metavar="TIME")],
    end: Annotated[str, typer.Option("--to", metavar="TIME")],
    outcome: Annotated[Outcome, typer.Option("--as", help="What that time should count as.")],
    reason: Annotated[str, typer.Option(help="Why. It is shown in any claim for that time.")],
    zone: Zone = None,
    by: By = None,
    json: Json = False,
) -> None:
    """Correct evidence without changing it."""
    from vendorwatch.compliance.sources import require_series
    from vendorwatch.evidence import periods
    from vendorwatch.sla.values import zone_named

    times = TimeReader(parsed("--timezone", zone, zone_named) if zone else None)
    span = Span(parsed("--from", start, times.read), parsed("--to", end, times.read))
    if span.length <= 0:
        raise InputError("--to must be after --from")
    if not reason.strip():
        raise InputError("--reason must say why")
    with opened() as deployment:
        require_series(deployment, vendor, series)
        if outcome is not Outcome.UNKNOWN and span.end > deployment.now():
            raise InputError(f"--to: time that is still to come cannot be known as {outcome}")
        correction = periods.Period(span, outcome, deployment.scrubber.clean(reason), author(by))
        periods.annotate(deployment.ledger, vendor, series, correction, deployment.now())
    words = f"{moment(span.start)} to {moment(span.end)} now counts as {outcome}."
    print_result(json, correction.to_json(), words)


@archive.command("verify")
def verify_archive(json: Json = False) -> None:
    """Check every sealed file against its hash. Exits with 1 if one is missing or altered."""
    from vendorwatch.archive import sealing
    from vendorwatch.evidence.archive_stores import store_of
    from vendorwatch.evidence.pruned_days import follow_archive

    with opened() as deployment:
        follow_archive(deployment)
        ledger, store = deployment.ledger, store_of(deployment)
        intact, problems = sealing.verify_archive(ledger, store)
        # A copy falls behind as a matter of course.
        if not (problems or deployment.why_not_from_here) and sealing.is_behind(ledger, store):
            problems = [sealing.BEHIND]
    words = "\n".join([*problems, f"{plural(intact, 'file')} intact."])
    print_result(json, {"intact": intact, "problems": problems}, words)
    raise typer.Exit(bool(problems))


@archive.command("resume")
def resume_archive(
    take_evidence: Annotated[
        bool,
        typer.Option(
            "--take-evidence",
            help="After a backup was put back: also add the evidence that was sealed since.",
        ),
    ] = False,
) -> None:
    """Let sealing go on in an archive that was lost, or that another ledger has written to."""
    from vendorwatch.pipeline import resuming

    with opened() as deployment:
        done = resuming.resume(deployment)
        if done.set_aside:
            count = plural(len(done.set_aside), "manifest")
            print(f"Set aside {count} of another ledger, from number {done.set_aside[0]}.")
        for id in done.adopted:
            print(f"Adopted {id}, which the archive shows as asked.")
        for id in done.held:
            print(f"Held {id}, which the archive shows as held or withdrawn.")
        if take_evidence:
            taken = resuming.take_evidence(deployment)
            counts = ", ".join(f"{name} {rows:,}" for name, rows in taken.items())
            print(f"Rows taken from the archive: {counts or 'none'}.")
        elif done.set_aside:
            print(
                "The evidence there does not count. If it is this deployment's own, as when a "
                "backup was put back, run `vendorwatch archive resume --take-evidence`."
            )
    print("Sealing goes on. `vendorwatch archive verify` lists what is missing.")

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
        intact, problems = sealing.verify_archive(deployment.ledger, store_of(deployment))
    words = "\n".join([*problems, f"{plural(intact, 'file')} intact."])
    print_result(json, {"intact": intact, "problems": problems}, words)
    raise typer.Exit(bool(problems))


@archive.command("resume")
def resume_archive() -> None:
    """Let sealing go on in an archive whose earlier files are lost for good."""
    from vendorwatch.archive import sealing
    from vendorwatch.evidence.archive_stores import store_of

    with opened() as deployment:
        sealing.resume_archive(deployment.ledger, store_of(deployment))
    print("Sealing goes on. `vendorwatch archive verify` lists what is missing.")

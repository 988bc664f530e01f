"""Commands about all claims together: the money, and the deadlines."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from vendorwatch.cli.common import Json, opened
from vendorwatch.cli.output import print_json, print_table, write_file
from vendorwatch.util.formatting import plural

commands = typer.Typer()

_SUMS = ("owed", "filed", "recovered", "denied", "lapsed")


@commands.command()
def money(json: Json = False) -> None:
    """Show the money owed, filed, recovered, denied and lapsed."""
    from vendorwatch.claims.store import all_claims
    from vendorwatch.claims.totals import totals_of

    with opened() as deployment:
        totals = totals_of(all_claims(deployment.ledger), deployment.now())
    if json:
        print_json([each.to_json() for each in totals])
        return
    rows = [
        (each.vendor, each.currency, *(f"{getattr(each, name):,.2f}" for name in _SUMS))
        for each in totals
    ]
    print_table(["Vendor", "Currency", *map(str.capitalize, _SUMS)], rows, "No claims.")
    if unpriced := sum(each.unpriced for each in totals):
        print(f"\nNot in these sums: {plural(unpriced, 'claim')} with no amount.")


@commands.command()
def calendar(
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None,
    json: Json = False,
) -> None:
    """Export the open deadlines of claims, notices and renewals as an iCalendar (.ics) file."""
    from vendorwatch.claims.calendar_file import calendar_of, open_deadlines

    with opened() as deployment:
        deadlines = open_deadlines(deployment)
        content = calendar_of(deployment, deadlines)
    if file:
        write_file(file, content)
    if json:
        print_json([asdict(each) | {"day": str(each.day)} for each in deadlines])
    elif file:
        print(f"Wrote {plural(len(deadlines), 'deadline')} to {file}.")
    else:
        sys.stdout.write(content.decode())

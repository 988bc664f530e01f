"""The sla command."""

from typing import TYPE_CHECKING

import typer

from vendorwatch.cli.common import Json, Month, month_from, opened
from vendorwatch.cli.output import print_json, print_table
from vendorwatch.words import length, percent

if TYPE_CHECKING:
    from vendorwatch.compliance import Assessment

commands = typer.Typer()


@commands.command()
def sla(month: Month = None, json: Json = False) -> None:
    """Show each contract's statement for the window that holds a month; by default, this one."""
    from vendorwatch.compliance import assess_month

    first_day = month_from("--month", month) if month else None
    with opened() as deployment:
        assessments = assess_month(deployment, first_day)
    if json:
        print_json([each.to_json() for each in assessments])
    else:
        print_statements(assessments)


def print_statements(assessments: "list[Assessment]") -> None:
    headings = ["Contract", "Verdict", "Uptime", "Downtime", "Credit"]
    print_table(headings, map(_row, assessments), "No contract is in force.")


def _row(assessment: "Assessment") -> list[str]:
    """Several lines to a cell, so that a statement fits an 80-column terminal."""
    statement = assessment.statement
    credit: list[object] = []
    if statement.credit_share:
        credit = [statement.credit, f"{percent(statement.credit_share)} of the fee"]
        credit.append(statement.deadline and f"by {statement.deadline}")
    return [
        f"{assessment.vendor}\n{assessment.contract}\n{statement.window.label}",
        statement.verdict,
        f"achieved   {percent(statement.achieved)}\ncommitted  {percent(statement.commitment)}\n"
        f"worst case {percent(statement.worst_case)}\ncoverage   {percent(statement.coverage)}",
        f"{length(statement.downtime)}\nof {length(statement.budget)}",
        "\n".join(str(part) for part in credit if part) or "–",
    ]

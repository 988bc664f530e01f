"""The commands that help to choose a vendor."""

from typing import Annotated

import typer

from vendorwatch.cli.common import Json, opened
from vendorwatch.cli.output import print_json, print_table
from vendorwatch.words import length, percent

commands = typer.Typer()

Vendors = Annotated[list[str] | None, typer.Argument(metavar="[VENDOR]...")]


@commands.command()
def inventory(vendors: Vendors = None, json: Json = False) -> None:
    """Show whether each vendor keeps the state that a run needs. Exit 1 if any would be lost."""
    from vendorwatch.diligence.inventory import inventory_at

    with opened() as deployment:
        names = dict.fromkeys(vendors or deployment.config.vendors)
        lines = [line for name in names for line in inventory_at(deployment, name)]
    if json:
        print_json([line.to_json() for line in lines])
    else:
        rows = [
            [line.vendor, line.name, hazard, *verdict]
            for line in lines
            for hazard, verdict in line.verdicts.items()
        ]
        empty = "List what a run depends on under `inventory` in the config."
        print_table(["Vendor", "State", "Through", "Fate", "Why"], rows, empty)
        for warning in dict.fromkeys(f"{e.name}: {e.warning}" for e in lines if e.warning):
            print(warning)
    raise typer.Exit(any(line.flagged for line in lines))


@commands.command()
def cost(vendors: Vendors = None, json: Json = False) -> None:
    """Show the cost of a result, of durable checkpoints, of idle time and of downtime."""
    from vendorwatch.diligence.costs import Pausing, costs_at
    from vendorwatch.diligence.downtime import downtime_costs, year_of_statements

    with opened() as deployment:
        fleet = deployment.config.costs.fleet
        names = vendors or deployment.config.vendors
        figures = {name: costs_at(deployment, name)._asdict() for name in names}
        outages = {n: downtime_costs(deployment, year_of_statements(deployment, n)) for n in names}
    if json:
        shown = [
            {"vendor": name}
            | {key: figure.to_json() for key, figure in figures[name].items()}
            | {"downtime": [each.to_json() for each in outages[name]]}
            for name in figures
        ]
        print_json({"pausing": fleet and Pausing(fleet).to_json(), "vendors": shown})
        return
    rows = [
        [name, key.replace("_", " "), figure, figure.basis]
        for name in figures
        for key, figure in figures[name].items()
    ]
    print_table(["Vendor", "Cost", "Amount", "Basis"], rows, "There is no vendor in the config.")
    if fleet:
        print(f"\n{Pausing(fleet)}")
    if any(outages.values()):
        print()
    rows = [
        [f"{e.vendor} {e.contract}", length(e.downtime), e.cost, e.credit, percent(e.covered)]
        for each in outages.values()
        for e in each
    ]
    print_table(["Past year", "Downtime", "Cost to you", "Credit earned", "Covered"], rows)

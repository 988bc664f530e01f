"""Telling a sensor that there is something new to measure."""

from sqlalchemy import func, select

from probes.observation import Outcome
from vendorwatch.deployment import BoundContract, Deployment
from vendorwatch.ledger import schema
from vendorwatch.ledger.database import upsert
from vendorwatch.ledger.schema import annotations, imports, incidents, periods, visits, withdrawals
from vendorwatch.pulls.progress import last_filled
from vendorwatch.util.instants import millis

_POSTPONED = {"step": "postponed", "window_label": ""}


def postpone_claims(contract: BoundContract) -> None:
    """Changes the cursor, so that the news which this run leaves unclaimed gets another run."""
    deployment = contract.deployment
    with deployment.ledger.transaction() as connection:
        upsert(connection, visits, **contract.key, **_POSTPONED, inputs=str(deployment.now()))


def change_cursor(deployment: Deployment) -> str:
    """Changes when statements should be drawn up sooner than their schedule would.

    That is on an import, a correction or a quarantine, when a source has caught up, on a change in
    a contract's series, five times a period while one of them is failing, and when a run has
    postponed its claims.
    """
    tables = (imports, periods, annotations, incidents, withdrawals, schema.reported_quarantine)
    newest = [deployment.ledger.value(select(func.max(table.c.id))) for table in tables]
    newest.append(last_filled(deployment.ledger))
    postponed = deployment.ledger.rows(select(visits.c.inputs).filter_by(**_POSTPONED))
    newest += sorted(row.inputs for row in postponed)
    evidence = {
        (deployment.first_name(contract.vendor), contract.series_names.all_of(series)[0])
        for contract in deployment.contracts()
        for series in contract.settings.evidence
    }
    states = deployment.ledger.rows(select(schema.series_states))
    watched = [row.state for row in states if (row.vendor, row.series) in evidence]
    step = millis(deployment.config.dagster.measure_every) // 5
    moments = [
        deployment.now() if state["outcome"] == Outcome.FAILED else state["since"]
        for state in watched
    ]
    return f"{newest} {max(moments, default=0) // step}"

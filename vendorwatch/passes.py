"""A contract's whole backlog in one call, for the commands and the assets alike."""

from datetime import date

from sqlalchemy import func, select

from probes.observation import Outcome
from vendorwatch.alerts.exits import alert_on_termination
from vendorwatch.alerts.monitoring import alert_on_unfed_series
from vendorwatch.claims.claim import Claim, Purpose, claims_and_notices, of_the_same_window
from vendorwatch.claims.preparing import prepare, validated_assessment
from vendorwatch.compliance import Assessment
from vendorwatch.deployment import Deployment
from vendorwatch.evidence import schema
from vendorwatch.evidence.sources import windows_with_evidence
from vendorwatch.instants import millis
from vendorwatch.sla.windows import Window


def windows_of(deployment: Deployment, vendor: str, name: str, month: date | None) -> list[Window]:
    """The window that holds the month; or, for none, all that have evidence or a claim."""
    contract = deployment.config.vendor(vendor).contracts[name]
    claimed = [
        contract.window_of_month(claim.first_day)
        for claim in claims_and_notices(deployment.ledger, vendor=vendor, contract=name)
    ]
    if month:
        window = contract.window_of_month(month)
        return [window] if contract.in_force(window).length or window in claimed else []
    windows = {*windows_with_evidence(deployment, vendor, contract), *claimed}
    return sorted(windows, key=lambda window: window.first_day)


def measure_contract(
    deployment: Deployment, vendor: str, name: str, month: date | None = None
) -> list[Assessment]:
    alert_on_unfed_series(deployment, vendor, name)
    windows = windows_of(deployment, vendor, name, month)
    found = [validated_assessment(deployment, vendor, name, window) for window in windows]
    alert_on_termination(deployment, vendor, name)
    return found


def prepare_contract(
    deployment: Deployment, vendor: str, name: str, month: date | None = None
) -> list[Claim]:
    """The claims of those windows, each followed by its supplements."""
    found = []
    for window in windows_of(deployment, vendor, name, month):
        if claim := prepare(deployment, vendor, name, window):
            found += [claim, *of_the_same_window(deployment.ledger, claim, Purpose.SUPPLEMENT)]
    alert_on_termination(deployment, vendor, name)
    return found


def news_mark(deployment: Deployment) -> str:
    """Changes when statements should be drawn up sooner than their schedule would.

    That is on an import or a correction, on a change in a contract's series, and five times a
    period while one of them is failing.
    """
    tables = (
        schema.imports,
        schema.periods,
        schema.annotations,
        schema.incidents,
        schema.withdrawals,
    )
    newest = [deployment.ledger.value(select(func.max(table.c.id))) for table in tables]
    evidence = {
        (vendor, deployment.series_names[vendor].all_of(series)[0])
        for vendor, _, contract in deployment.config.contracts()
        for series in contract.evidence
    }
    states = deployment.ledger.rows(select(schema.series_states))
    watched = [row.state for row in states if (row.vendor, row.series) in evidence]
    step = millis(deployment.config.dagster.measure_every) // 5
    moments = [
        deployment.now() if state["outcome"] == Outcome.FAILED else state["since"]
        for state in watched
    ]
    return f"{newest} {max(moments, default=0) // step}"

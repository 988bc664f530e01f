"""A contract's whole backlog in one call, for the commands and the assets alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from sqlalchemy import func, select

from probes.observation import Outcome
from vendorwatch import asset_keys
from vendorwatch.alerts.alert import Alert, Kind, raise_alert
from vendorwatch.alerts.exits import alert_on_termination
from vendorwatch.alerts.monitoring import alert_on_unfed_series
from vendorwatch.claims.claim import UNFILED, Claim, Purpose, claims_and_notices, of_the_same_window
from vendorwatch.claims.preparing import prepare, validated_assessment
from vendorwatch.compliance import Assessment, last_statements
from vendorwatch.deployment import Deployment
from vendorwatch.evidence import schema
from vendorwatch.evidence.pruned import OutOfReach
from vendorwatch.evidence.sources import windows_with_evidence
from vendorwatch.evidence.visits import Visits
from vendorwatch.instants import DAY, millis
from vendorwatch.sla.statement import Verdict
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
    windows = windows_of(deployment, vendor, name, month)
    found = [claim for window in windows for claim in _prepared(deployment, vendor, name, window)]
    alert_on_termination(deployment, vendor, name)
    return found


def measure_news(deployment: Deployment, vendor: str, name: str) -> list[Assessment]:
    """As `measure_contract`, but without the closed windows to which nothing has happened."""
    alert_on_unfed_series(deployment, vendor, name)
    visits, found = Visits(deployment, vendor, name, "measure"), []
    for window in windows_of(deployment, vendor, name, None):
        inputs = visits.inputs_of(window)
        if not visits.has_seen(window, inputs):
            with _alerting_if_out_of_reach(deployment, vendor, name, window):
                found.append(validated_assessment(deployment, vendor, name, window))
                # A bill can arrive or change at any time, with no sign in the ledger.
                visits.note(window, None if found[-1].bill else inputs)
    alert_on_termination(deployment, vendor, name)
    return found


def prepare_news(deployment: Deployment, vendor: str, name: str) -> list[Claim]:
    """As `prepare_contract`, straight after `measure_news`, whose statements it goes by.

    Only a window with something to claim is assessed again, under the claims' lock.
    """
    visits, found = Visits(deployment, vendor, name, "prepare"), []
    claims = claims_and_notices(deployment.ledger, vendor=vendor, contract=name)
    for window in windows_of(deployment, vendor, name, None):
        own = [each for each in claims if each.window_label == window.label]
        stated = last_statements(deployment, vendor, window.label, [name]).get(name)
        if stated and not own and not _calls_for_a_filing(stated.body):
            continue
        is_pending = any(each.state in UNFILED for each in own)
        inputs = None if is_pending else visits.inputs_of(window, stated and stated.body)
        if not visits.has_seen(window, inputs):
            with _alerting_if_out_of_reach(deployment, vendor, name, window):
                found += _prepared(deployment, vendor, name, window)
                visits.note(window, inputs)
    alert_on_termination(deployment, vendor, name)
    return found


def _calls_for_a_filing(statement: dict[str, Any]) -> bool:
    return statement["verdict"] == Verdict.BREACHED or bool(statement["notice_deadline"])


def _prepared(deployment: Deployment, vendor: str, name: str, window: Window) -> list[Claim]:
    claim = prepare(deployment, vendor, name, window)
    if claim is None:
        return []
    return [claim, *of_the_same_window(deployment.ledger, claim, Purpose.SUPPLEMENT)]


@contextmanager
def _alerting_if_out_of_reach(
    deployment: Deployment, vendor: str, name: str, window: Window
) -> Iterator[None]:
    """An old window that needs the archive must not cost a later one its deadline."""
    try:
        yield
    except OutOfReach as error:
        alert = Alert(
            f"{Kind.RUN_FAILED}/{vendor}/{name}/out-of-reach/{deployment.now() // DAY}",
            Kind.RUN_FAILED,
            f"{vendor} {name}: {window.label} could not be measured",
            deployment.scrubber.clean(error),
            "Make the archive readable. Later windows are measured and claimed meanwhile.",
            vendor,
            asset_keys.page(asset_keys.compliance(vendor, name)),
        )
        raise_alert(deployment, alert)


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

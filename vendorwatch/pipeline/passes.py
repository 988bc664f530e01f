"""A contract's whole backlog in one call, for the commands and the assets alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from vendorwatch.alerts.alert import Alert, raise_alert
from vendorwatch.alerts.monitoring import alert_on_unfed_series
from vendorwatch.claims.claim import UNFILED, Claim, Purpose
from vendorwatch.claims.preparing import prepare, validated_assessment
from vendorwatch.claims.store import claims_and_notices, of_the_same_window
from vendorwatch.compliance.assessment import Assessment, last_statements
from vendorwatch.compliance.sources import windows_with_evidence
from vendorwatch.compliance.termination_alerts import alert_on_termination
from vendorwatch.config.alerts import AlertKind
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.pruned_days import OutOfReach
from vendorwatch.pipeline.fingerprints import Fingerprints
from vendorwatch.sla.statement import Verdict
from vendorwatch.sla.windows import Window
from vendorwatch.util import asset_keys
from vendorwatch.util.instants import DAY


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


def measure_changed(deployment: Deployment, vendor: str, name: str) -> list[Assessment]:
    """As `measure_contract`, but without the closed windows to which nothing has happened."""
    alert_on_unfed_series(deployment, vendor, name)
    visits, found = Fingerprints(deployment, vendor, name, "measure"), []
    for window in windows_of(deployment, vendor, name, None):
        inputs = visits.inputs_of(window)
        if not visits.has_seen(window, inputs):
            with _alerting_if_out_of_reach(deployment, vendor, name, window):
                found.append(validated_assessment(deployment, vendor, name, window))
                # A bill can arrive or change at any time, with no sign in the ledger.
                visits.note(window, None if found[-1].bill else inputs)
    alert_on_termination(deployment, vendor, name)
    return found


def prepare_changed(deployment: Deployment, vendor: str, name: str) -> list[Claim]:
    """As `prepare_contract`, straight after `measure_news`, whose statements it goes by.

    Only a window with something to claim is assessed again, under the claims' lock.
    """
    visits, found = Fingerprints(deployment, vendor, name, "prepare"), []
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
            f"{AlertKind.RUN_FAILED}/{vendor}/{name}/out-of-reach/{deployment.now() // DAY}",
            AlertKind.RUN_FAILED,
            f"{vendor} {name}: {window.label} could not be measured",
            deployment.scrubber.clean(error),
            "Make the archive readable. Later windows are measured and claimed meanwhile.",
            vendor,
            asset_keys.page(asset_keys.compliance(vendor, name)),
        )
        raise_alert(deployment, alert)

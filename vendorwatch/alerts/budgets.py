"""Alerts about a statement: the budget running out, and the breach."""

from fractions import Fraction

from vendorwatch import asset_keys
from vendorwatch.alerts.alert import Alert, Kind, raise_alert
from vendorwatch.compliance import Assessment
from vendorwatch.deployment import Deployment
from vendorwatch.instants import date_of
from vendorwatch.sla.statement import Statement, Verdict
from vendorwatch.words import length, percent

_WARNINGS = {"nearly": Fraction(9, 10), "half": Fraction(1, 2)}  # most urgent first


def alert_on_statement(deployment: Deployment, assessment: Assessment) -> None:
    statement = assessment.statement
    subject = f"{assessment.vendor} {assessment.contract}"
    figures = (
        f"{length(statement.downtime)} down of {length(statement.budget)} allowed. Achieved "
        f"{percent(statement.achieved)} against {percent(statement.commitment)} (worst case "
        f"{percent(statement.worst_case)}, coverage {percent(statement.coverage)})."
    )
    spent = [
        word for word, share in _WARNINGS.items() if statement.downtime >= share * statement.budget
    ]
    if statement.verdict is Verdict.BREACHED:
        kind, tier = Kind.BREACH, percent(statement.credit_share)
        title = f"{subject}: SLA breached in {statement.window.label}"
        remedy, action = _remedy(deployment, statement)
        figures += f" {remedy}"
    elif statement.verdict is Verdict.OPEN and statement.downtime and spent:
        kind, tier = Kind.BUDGET, spent[0]
        title = f"{subject}: the budget for {statement.window.label} is {tier} spent"
        action = f"Warn the vendor: {length(statement.budget_left)} more is a breach."
    else:
        return
    key = f"{kind}/{assessment.vendor}/{assessment.contract}/{statement.window.label}/{tier}"
    page = asset_keys.page(asset_keys.compliance(assessment.vendor, assessment.contract))
    raise_alert(deployment, Alert(key, kind, title, figures, action, assessment.vendor, page))


def _remedy(deployment: Deployment, statement: Statement) -> tuple[str, str]:
    """What the breach earns, and what to do about it."""
    if not statement.terms.credits:
        return "It is an objective, so no credit is due.", "Raise the record with the vendor."
    deadline = f"Deadline: {statement.deadline or 'none is set'}."
    if not statement.credit_share:
        return f"No credit tier covers this figure. {deadline}", "Read the contract and decide."
    share = f"{percent(statement.credit_share)} of the fee"
    credit = f"Credit: {statement.credit} ({share})." if statement.credit else f"Credit: {share}."
    if statement.deadline and statement.deadline < date_of(deployment.now(), statement.terms.zone):
        return f"{credit} {deadline}", "The deadline has passed; only goodwill can recover it."
    return f"{credit} {deadline}", "Review the claim: `vendorwatch claims list`."

"""The daily digest."""

from vendorwatch.alerts.alert import Alert, Kind, raise_alert
from vendorwatch.claims.claim import UNSETTLED, all_claims
from vendorwatch.compliance import assess_month
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.health import day_health
from vendorwatch.instants import DAY, date_of
from vendorwatch.words import length, percent


def raise_digest(deployment: Deployment) -> Alert:
    """Yesterday, each contract's present window, and the open claims. Raised once a day."""
    yesterday = deployment.now() // DAY - 1
    lines = []
    for name, vendor in deployment.config.vendors.items():
        series = day_health(deployment, name, yesterday)
        troubled = [
            f"{each.series} ({each.counts['failed']})" for each in series if each.counts["failed"]
        ]
        checks = sum(each.counts.total() for each in series)
        if checks or vendor.probes:
            failures = f"failures in {', '.join(troubled)}" if troubled else "no failures"
            lines.append(
                f"{name}: {f'{checks:,} checks, {failures}' if checks else 'not watched'}."
            )
    for each in assess_month(deployment):
        statement = each.statement
        lines.append(
            f"{each.vendor} {each.contract}, {statement.window.label}: {statement.verdict}, "
            f"{percent(statement.achieved)} (worst case {percent(statement.worst_case)}, coverage "
            f"{percent(statement.coverage)}), {length(statement.budget_left)} of budget left."
        )
    claims = [claim for claim in all_claims(deployment.ledger) if claim.state in UNSETTLED]
    # Claims come first, as a long digest is cut at its end.
    claim_lines = [
        f"Claim {claim.id}: {claim.state}, {claim.asks}, deadline {claim.deadline or 'not set'}."
        for claim in claims
    ]
    alert = Alert(
        f"digest/{date_of(yesterday * DAY)}",
        Kind.DIGEST,
        f"Vendor digest for {date_of(yesterday * DAY)}",
        "\n".join(claim_lines + lines) or "No vendor has probes or contracts.",
        "Follow up the claims: `vendorwatch claims list`." if claims else "Nothing to do.",
        page="/assets",
    )
    raise_alert(deployment, alert)
    return alert

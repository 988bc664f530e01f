"""What `check` looks at: whatever would stop a canary, an alert or a claim. It sends nothing."""

import time
from collections.abc import Iterator

from sqlalchemy import select

from probes.observation import Outcome
from probes.settings import unknown_name
from vendorwatch.claims.channels import channel_for
from vendorwatch.config.contract import Contract
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.deployment import Deployment
from vendorwatch.errors import Unavailable
from vendorwatch.evidence.archive_format import manifest_key
from vendorwatch.evidence.schema import imports
from vendorwatch.evidence.stores import store_of
from vendorwatch.finding import Finding, Level
from vendorwatch.instants import millis
from vendorwatch.sla.checks import SPARSEST_INTERVAL
from vendorwatch.vendor_checks import vendor_findings
from vendorwatch.watch.controls import Controls
from vendorwatch.watch.once import attempt_all
from vendorwatch.watch.own_health import hosts_of_vendorwatch, own_health, shared_fate_warning
from vendorwatch.watch.series import series_of
from vendorwatch.words import plural


def findings(deployment: Deployment) -> Iterator[Finding]:
    yield Finding(Level.OK, "config", str(deployment.config_path))
    yield Finding(Level.OK, "ledger", deployment.ledger.url.get_backend_name())
    yield _archive(deployment)
    yield from _slack(deployment)
    yield _controls(deployment)
    if hosts := hosts_of_vendorwatch(deployment.config):
        yield Finding(Level.WARNING, "monitoring", shared_fate_warning(hosts))
    if stuck := own_health(deployment).stuck_alerts:
        message = f"{plural(stuck, 'alert')} cannot be delivered; `vendorwatch alerts` says why"
        yield Finding(Level.WARNING, "alerts", message)
    yield from _free_probes(deployment)
    yield from vendor_findings(deployment)
    for vendor_name, name, contract in deployment.config.contracts():
        subject = f"{vendor_name} {name}"
        for message in _contract_warnings(deployment, vendor_name, contract):
            yield Finding(Level.WARNING, subject, message)
        if contract.filing:
            problems = channel_for(deployment, contract.filing).problems()
            yield from _all_clear_or(problems, subject, f"can file by {contract.filing.channel}")


def _all_clear_or(problems: list[str], subject: str, all_clear: str) -> list[Finding]:
    found = [Finding(Level.PROBLEM, subject, problem) for problem in problems]
    return found or [Finding(Level.OK, subject, all_clear)]


def _archive(deployment: Deployment) -> Finding:
    try:
        store_of(deployment).get(manifest_key(1))
    except Unavailable as error:
        return Finding(Level.PROBLEM, "archive", str(error))
    return Finding(Level.OK, "archive", "can be read")


def _slack(deployment: Deployment) -> list[Finding]:
    slack = deployment.config.slack
    if slack is None:
        return [Finding(Level.WARNING, "slack", "not set, so alerts reach only the log and the UI")]
    if slack.webhook_url:
        message = "a webhook cannot be tried without posting, has no threads, and may repeat a post"
        return [Finding(Level.WARNING, "slack", message)]
    from vendorwatch.alerts.slack import slack_problems

    routed = [route.channel for route in deployment.config.alerts.routes]
    return [
        finding
        for channel in dict.fromkeys(filter(None, [slack.channel, *routed]))
        for finding in _all_clear_or(
            slack_problems(slack, channel), f"slack {channel}", "can be read"
        )
    ]


def _free_probes(deployment: Deployment) -> Iterator[Finding]:
    """A wrong address looks just like an outage, so a person should see each probe work once."""
    free = [each for each in series_of(deployment.config) if not each.probe.needs]
    for seen in sorted(attempt_all(deployment, free), key=lambda each: (each.vendor, each.series)):
        if seen.outcome is Outcome.OK:
            yield Finding(Level.OK, f"{seen.vendor} {seen.series}", "answers")
        else:
            message = f"{seen.outcome} just now ({seen.cause}); if the vendor is up, fix the probe"
            yield Finding(Level.WARNING, f"{seen.vendor} {seen.series}", message)


def _controls(deployment: Deployment) -> Finding:
    if not deployment.config.controls:
        message = "none is set, so a failure to connect is uncorroborated and needs approval"
        return Finding(Level.WARNING, "controls", message)
    if Controls(deployment.config.controls).answered_since(time.monotonic()):
        return Finding(Level.OK, "controls", "answering")
    return Finding(Level.PROBLEM, "controls", "none answers, so no failure to connect would count")


def _contract_warnings(deployment: Deployment, vendor: str, contract: Contract) -> Iterator[str]:
    probes = deployment.config.vendor(vendor).probes
    imported = deployment.ledger.rows(select(imports.c.series).filter_by(vendor=vendor).distinct())
    known = [*probes, *(row.series for row in imported), STATUS_PAGE]
    for name in map(deployment.series_names[vendor].current, contract.evidence):
        if name not in known:
            yield f"nothing feeds it yet: {unknown_name('series', name, known)}"
        elif name in probes and millis(probes[name].every) > SPARSEST_INTERVAL:
            yield f"{name} runs more than 5 minutes apart, so it is no evidence of uptime"
    if not contract.credits:
        return
    if contract.deadline is None:
        yield "has no `deadline`, so nobody is reminded to claim"
    if contract.fee is None:
        yield "has no `fee`, so a claim asks for a percentage"
    if contract.filing is None:
        yield "has no `filing`, so a person must send its claims"
    elif not (contract.filing.sender or deployment.config.customer.contact):
        yield "has no `filing.from` or `customer.contact`, so the vendor cannot reply"

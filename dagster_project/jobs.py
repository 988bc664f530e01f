"""The jobs that are not assets: filing, the digest, and a person's decision on a claim."""

import dagster as dg

from assets import names
from assets.resources import DeploymentResource
from vendorwatch.alerts.delivery import PATIENCE, deliver_alerts
from vendorwatch.claims.actions import ClaimActions
from vendorwatch.claims.filing import file_due_claims
from vendorwatch.pipeline.digest import raise_digest


class Decision(dg.Config):
    claim_id: str
    by: str
    """Your name, for the claim's history."""
    note: str = ""


@dg.op
def file_claims(context: dg.OpExecutionContext, vendorwatch: DeploymentResource) -> None:
    with vendorwatch.opened(PATIENCE) as deployment:
        deliver_alerts(deployment, PATIENCE)  # a claim's review period starts with its alert
        context.add_output_metadata({c.id: str(c.state) for c in file_due_claims(deployment)})


@dg.op
def send_digest(vendorwatch: DeploymentResource) -> None:
    with vendorwatch.opened(PATIENCE) as deployment:
        raise_digest(deployment)


@dg.op
def approve(config: Decision, vendorwatch: DeploymentResource) -> None:
    with vendorwatch.opened() as deployment:
        ClaimActions(deployment, config.by, config.note).approve(config.claim_id)


@dg.op
def hold(config: Decision, vendorwatch: DeploymentResource) -> None:
    with vendorwatch.opened() as deployment:
        ClaimActions(deployment, config.by, config.note).hold(config.claim_id)


@dg.job(name=names.FILING, tags=names.RUN_TAGS)
def filing_job() -> None:
    """Files the claims that are due, expires the late ones and sends reminders."""
    file_claims()


@dg.job(name="vendorwatch_digest", tags=names.RUN_TAGS)
def digest_job() -> None:
    """Sends the daily digest."""
    send_digest()


@dg.job(name="vendorwatch_approve_claim", tags=names.RUN_TAGS)
def approve_job() -> None:
    """Approves a claim at its present amount. The next pass files it."""
    approve()


@dg.job(name="vendorwatch_hold_claim", tags=names.RUN_TAGS)
def hold_job() -> None:
    """Keeps a claim from being filed until someone approves it."""
    hold()

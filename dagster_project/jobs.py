"""The jobs that are not assets: filing, the digest, and a person's decision on a claim."""

import dagster as dg

from assets import names
from assets.resources import DeploymentResource
from vendorwatch.alerts.delivery import PATIENCE
from vendorwatch.claims.actions import ClaimActions
from vendorwatch.pipeline.digest import raise_digest
from vendorwatch.pipeline.filing_pass import file_and_announce


class Decision(dg.Config):
    claim_id: str
    by: str
    """Your name, for the claim's history."""
    note: str = ""


class Filing(dg.Config):
    vendors: list[str] | None = None
    """Whose claims to file. By default, everyone's."""


@dg.op
def file_claims(
    context: dg.OpExecutionContext, config: Filing, vendorwatch: DeploymentResource
) -> None:
    with vendorwatch.opened(PATIENCE) as deployment:
        filed = file_and_announce(deployment, config.vendors)
        context.add_output_metadata({each.id: str(each.state) for each in filed})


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

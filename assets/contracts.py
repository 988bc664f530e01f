"""Each contract's monthly statement, and the claim that follows from it."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import dagster as dg

from assets import claim_page, statement_page
from assets.claim_page import ClaimPage, claim_line, with_a_page
from assets.gists import tagged
from assets.markup import section
from assets.pages import shown, version_of
from assets.partitions import Partitions, month_asked_for
from assets.resources import DeploymentResource
from vendorwatch.claims.attention import is_open
from vendorwatch.claims.claim import Purpose
from vendorwatch.claims.store import claims_and_notices, is_busy
from vendorwatch.config.contract import Contract
from vendorwatch.config.names import identifier
from vendorwatch.deployment import BoundContract
from vendorwatch.pipeline import passes
from vendorwatch.pipeline.change_cursor import postpone_claims
from vendorwatch.pipeline.standing import Standing, standing_of
from vendorwatch.sla.wording import period_name, promise
from vendorwatch.util import asset_keys

_BUSY_SECONDS = 5


def compliance_asset(
    vendor: str, name: str, contract: Contract, partitions: Partitions
) -> dg.AssetsDefinition:
    key = dg.AssetKey(asset_keys.compliance(vendor, name))
    # A status page or an outage list reaches back to months in which no day was probed.
    days_if_any = dg.TimeWindowPartitionMapping(allow_nonexistent_upstream_partitions=True)

    @dg.asset(
        key=key,
        deps=[dg.AssetDep(asset_keys.daily_health(vendor), partition_mapping=days_if_any)],
        group_name=identifier(vendor),
        partitions_def=partitions.months,
        description=f"{name}: {promise(contract)} in each {period_name(contract)}.",
        # A bill may be slow to come, so the contracts that need none go first.
        op_tags={"dagster/priority": -1 if contract.reads_a_bill else 0},
        check_specs=[
            dg.AssetCheckSpec(
                statement_page.CHECK,
                asset=key,
                description="Fails for a breach in any window, until its claim is settled.",
            )
        ],
    )
    def compliance(
        context: dg.AssetExecutionContext, vendorwatch: DeploymentResource
    ) -> Iterator[Any]:
        own_month = _month_of(contract, context.partition_key)
        with vendorwatch.opened() as deployment:
            bound = deployment.contract(vendor, name)
            if asked := month_asked_for(context, deployment):
                found = passes.measure_contract(bound, asked)
            else:
                found = passes.measure_changed(bound)
            fees = {each.statement.window.label: each.bill.note for each in found if each.bill}
            standing, own = standing_of(bound), {"verdict": "not in force"}
            for stated in standing.statements:
                month = asset_keys.month_of(stated.window.first_day)
                page = statement_page.statement_page(stated, fees.get(stated.window.label))
                if month == own_month:
                    own = page
                # The second month of a quarter shows it too, but links lead to the first.
                if month != context.partition_key and (
                    month == own_month
                    or shown(context.instance, key, month).get("version") != page["version"]
                ):
                    yield dg.AssetMaterialization(key, partition=month, metadata=page)
            elsewhere = [
                statement_page.breach_line(each)
                for each in standing.open_breaches
                if asset_keys.month_of(each.window.first_day) != own_month
            ]
            yield dg.MaterializeResult(
                metadata=section("other_breaches", elsewhere) | own,
                check_results=[dg.AssetCheckResult(**statement_page.breach_check(standing))],
                tags=tagged(_gist(standing)),
            )

    return compliance


def claim_asset(
    vendor: str, name: str, contract: Contract, partitions: Partitions
) -> dg.AssetsDefinition:
    key = dg.AssetKey(asset_keys.claim(vendor, name))

    @dg.asset(
        key=key,
        deps=[asset_keys.compliance(vendor, name)],
        group_name=identifier(vendor),
        partitions_def=partitions.months,
        description="The credit claim, if one is earned. Approve or hold it under Jobs.",
        output_required=False,
        check_specs=[
            dg.AssetCheckSpec(
                claim_page.CHECK,
                asset=key,
                description="Fails while a claim of any window needs a person or cannot be sent.",
            )
        ],
    )
    def claim(context: dg.AssetExecutionContext, vendorwatch: DeploymentResource) -> Iterator[Any]:
        own_month = _month_of(contract, context.partition_key)
        with vendorwatch.opened() as deployment:
            bound, asked = deployment.contract(vendor, name), month_asked_for(context, deployment)
            if asked is None and is_busy(deployment.ledger, vendor, _BUSY_SECONDS):
                context.log.info("A claim of this vendor is being filed, so another run follows.")
                postpone_claims(bound)
            else:
                if asked is None and _was_measured_in_this_run(context, vendor, name):
                    passes.prepare_changed(bound)
                else:
                    passes.prepare_contract(bound, asked)
                yield from _claim_events(context, bound, own_month)
            yield dg.AssetCheckResult(**claim_page.waiting_check(standing_of(bound)))

    return claim


def _claim_events(
    context: dg.AssetExecutionContext, contract: BoundContract, own_month: str
) -> Iterator[Any]:
    deployment, own = contract.deployment, {"state": "no claim"}
    claims = claims_and_notices(deployment.ledger, **contract.key)
    for claim in with_a_page(deployment, (each for each in claims if each.kind is Purpose.CLAIM)):
        page = ClaimPage(deployment, claim)
        before = shown(context.instance, page.key, page.partition)
        is_news = before.get("version") != page.version or page.needs_a_new_letter(before)
        if is_news or page.partition == own_month:
            metadata = page.metadata(before)
            own = metadata if page.partition == own_month else own
            if is_news and page.partition != context.partition_key:
                yield dg.AssetMaterialization(page.key, partition=page.partition, metadata=metadata)
    # The asset opens on this partition, which must not hide another month's claim.
    elsewhere = [
        claim_line(deployment, each, dated=False)
        for each in claims
        if is_open(each) and asset_keys.month_of(each.first_day) != own_month
    ]
    tags = tagged(_gist(standing_of(contract)))
    yield dg.MaterializeResult(metadata=section("other_claims", elsewhere) | own, tags=tags)


def gist_after_measuring(contract: BoundContract) -> str | None:
    """Does the work of both assets. None if the claims are in other hands."""
    return _gist(standing_of(contract)) if passes.catch_up(contract) else None


def _gist(standing: Standing) -> str:
    """Of both assets, since each shows something of the other."""
    deployment = standing.contract.deployment
    statements = [
        (statement_page.statement_version(each), each.body["revision"], each.why_the_breach_is_open)
        for each in standing.statements
    ]
    return version_of(statements, [ClaimPage(deployment, each).version for each in standing.claims])


def _was_measured_in_this_run(context: dg.AssetExecutionContext, vendor: str, name: str) -> bool:
    key = dg.AssetKey(asset_keys.compliance(vendor, name))
    event = context.instance.get_latest_materialization_event(key)
    return event is not None and event.run_id == context.run.run_id


def _month_of(contract: Contract, partition: str) -> str:
    return asset_keys.month_of(contract.window_of_month(date.fromisoformat(partition)).first_day)

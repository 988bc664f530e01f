"""Each contract's monthly statement, and the claim that follows from it."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

import dagster as dg

from assets.metadata import Metadata, plotted, present, table, verbatim
from assets.partitions import Partitions, month_asked_for
from assets.resources import DeploymentResource
from vendorwatch.claims.claim import UNFILED, Claim, Purpose
from vendorwatch.claims.filing import bundle_of
from vendorwatch.claims.filing_policy import contract_of
from vendorwatch.claims.next_step import next_step
from vendorwatch.claims.store import history_of, is_busy, of_the_same_window
from vendorwatch.compliance.assessment import Assessment
from vendorwatch.config.contract import Contract
from vendorwatch.config.names import identifier
from vendorwatch.deployment import Deployment
from vendorwatch.pipeline import passes
from vendorwatch.sla.statement import Verdict
from vendorwatch.sla.windows import month_start
from vendorwatch.sla.wording import period_name, promise, shortfall
from vendorwatch.util import asset_keys
from vendorwatch.util.formatting import moment, percent
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import MINUTE

_LISTED_OUTAGES = 100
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
        check_specs=[dg.AssetCheckSpec("sla_holds", asset=key, description="Not breached.")],
    )
    def compliance(
        context: dg.AssetExecutionContext, vendorwatch: DeploymentResource
    ) -> Iterator[Any]:
        own_month = _month_of(contract, context.partition_key)
        with vendorwatch.opened() as deployment:
            if asked := month_asked_for(context, deployment):
                found = passes.measure_contract(deployment.contract(vendor, name), asked)
            else:
                found = passes.measure_changed(deployment.contract(vendor, name))
        by_month = {month_start(each.statement.window.first_day): each for each in found}
        own = by_month.pop(own_month, None)
        for month in _changed(context, {month: each.to_json() for month, each in by_month.items()}):
            yield dg.AssetMaterialization(
                key, partition=str(month), metadata=_statement(by_month[month])
            )
        holds = own is None or own.statement.verdict is not Verdict.BREACHED
        yield dg.MaterializeResult(
            metadata=_statement(own) if own else {"verdict": "not in force"},
            check_results=[dg.AssetCheckResult(check_name="sla_holds", passed=holds)],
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
    )
    def claim(context: dg.AssetExecutionContext, vendorwatch: DeploymentResource) -> Iterator[Any]:
        own_month = _month_of(contract, context.partition_key)
        with vendorwatch.opened() as deployment:
            asked = month_asked_for(context, deployment)
            if asked is None and is_busy(deployment.ledger, vendor, _BUSY_SECONDS):
                context.log.info("A claim of this vendor is being filed. The next run follows it.")
                return
            if asked is None and _was_measured_in_this_run(context, vendor, name):
                found = passes.prepare_changed(deployment.contract(vendor, name))
            else:
                found = passes.prepare_contract(deployment.contract(vendor, name), asked)
            by_month = {
                month_start(each.first_day): each for each in found if each.kind is Purpose.CLAIM
            }
            own = by_month.pop(own_month, None)
            for month in _changed(
                context, {month: each.to_json() for month, each in by_month.items()}
            ):
                metadata = _claim(deployment, by_month[month])
                yield dg.AssetMaterialization(key, partition=str(month), metadata=metadata)
            yield dg.MaterializeResult(
                metadata=_claim(deployment, own) if own else {"state": "no claim"}
            )

    return claim


def _was_measured_in_this_run(context: dg.AssetExecutionContext, vendor: str, name: str) -> bool:
    key = dg.AssetKey(asset_keys.compliance(vendor, name))
    event = context.instance.get_latest_materialization_event(key)
    return event is not None and event.run_id == context.run.run_id


def _month_of(contract: Contract, partition: str) -> date:
    return month_start(contract.window_of_month(date.fromisoformat(partition)).first_day)


def _changed(context: dg.AssetExecutionContext, contents: Mapping[date, object]) -> Iterator[date]:
    """The months whose contents differ from what the UI last showed for them."""
    for month, content in contents.items():
        wanted = dg.AssetRecordsFilter(context.asset_key, asset_partitions=[str(month)])
        records = context.instance.fetch_materializations(wanted, limit=1).records
        shown = records[0].asset_materialization if records else None
        version = shown.metadata.get("version") if shown else None
        if version is None or version.value != _version(content):
            yield month


def _version(content: object) -> str:
    return digest(content)[:12]


def _statement(assessment: Assessment) -> Metadata:
    statement, shown = assessment.statement, assessment.to_json()
    return present(
        {
            "verdict": statement.verdict,
            "window": f"{statement.window.label} ({statement.terms.timezone})",
            "commitment": percent(statement.commitment),
            "achieved_percent": plotted(statement.achieved),
            "worst_case_percent": plotted(statement.worst_case),
            "coverage_percent": plotted(statement.coverage),
            "downtime_minutes": round(statement.downtime / MINUTE, 2),
            "budget_left_minutes": round(statement.budget_left / MINUTE, 2),
            "lost": shortfall(statement),
            "fee": assessment.bill and assessment.bill.note,
            "credit": statement.credit and str(statement.credit),
            "credit_percent": plotted(statement.credit_share),
            "deadline": shown["claim_deadline"],
            "outages": table(shown["outages"][-_LISTED_OUTAGES:]) if shown["outages"] else None,
            "revision": str(assessment.revision),
            "version": _version(shown),
        }
    )


def _claim(deployment: Deployment, claim: Claim) -> Metadata:
    is_unfiled = claim.state in UNFILED and contract_of(deployment, claim)
    history = [
        {"when": moment(event.at), "what": event.action, "who": event.author, "note": event.note}
        for event in history_of(deployment.ledger, claim.id)
    ]
    related = [
        {"id": each.id, "state": each.state, "asks for": each.asks, "deadline": str(each.deadline)}
        for kind in (Purpose.NOTICE, Purpose.SUPPLEMENT)
        for each in of_the_same_window(deployment.ledger, claim, kind)
    ]
    return present(
        {
            "id": claim.id,
            "state": claim.state,
            "asks_for": claim.asks,
            "deadline": claim.deadline and str(claim.deadline),
            "next_step": next_step(deployment, claim) if is_unfiled else None,
            "proof": table(claim.checklist) if claim.proof else None,
            "letter": verbatim(bundle_of(deployment, claim).letter) if is_unfiled else None,
            "history": table(history),
            "related": table(related) if related else None,
            "version": _version(claim.to_json()),
        }
    )

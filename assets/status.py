"""A vendor's status page as it is polled, and the audit of it."""

import time

import dagster as dg
from sqlalchemy import func, select

from assets.gists import tagged
from assets.metadata import Metadata, picture, plotted, present, table, warning
from assets.pages import version_of
from assets.resources import DeploymentResource
from vendorwatch.config.names import STATUS_PAGE, identifier
from vendorwatch.config.vendor import Vendor
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.audit.auditing import Audit, audit_of
from vendorwatch.diligence.audit.summary import findings
from vendorwatch.ledger.schema import incidents, overrides
from vendorwatch.status.history import history_of, page_notes
from vendorwatch.status.polling import is_due, last_poll, sync
from vendorwatch.util import asset_keys
from vendorwatch.util.formatting import moment
from vendorwatch.util.instants import DAY, SECOND


def status_assets(name: str, vendor: Vendor) -> list[dg.AssetsDefinition]:
    polled = vendor.status_page.url is not None
    pages = [_page_asset(name)] if polled else []
    return [*pages, _audit_asset(name, polled)] if _is_audited(vendor) else []


def status_keys(name: str, vendor: Vendor) -> list[dg.AssetKey]:
    pages = [asset_keys.status_page(name)] if vendor.status_page.url else []
    return list(map(dg.AssetKey, [*pages, asset_keys.audit(name)])) if _is_audited(vendor) else []


def gist_unless_due(deployment: Deployment, vendor: str) -> str | None:
    is_polled = deployment.config.vendor(vendor).status_page.url is not None
    return None if is_polled and is_due(deployment, vendor) else _gist(deployment, vendor)


def _gist(deployment: Deployment, vendor: str) -> str:
    """Of what both assets read, apart from the vendor's other evidence. An audit is slow."""
    ledger, settings = deployment.ledger, deployment.config.vendor(vendor)
    sizes = [
        ledger.value(select(func.count()).where(ledger.of_vendor(table, vendor)))
        for table in (incidents, overrides)
    ]
    return version_of(page_notes(ledger, vendor), sizes, repr(settings), deployment.now() // DAY)


def due_status_assets(deployment: Deployment, instance: dg.DagsterInstance) -> list[dg.AssetKey]:
    """Each page at its own pace, and each audit once a day."""
    due = []
    for name, vendor in deployment.config.vendors.items():
        if vendor.status_page.url and is_due(deployment, name):
            due.append(dg.AssetKey(asset_keys.status_page(name)))
        if _is_audited(vendor):
            audit = dg.AssetKey(asset_keys.audit(name))
            last = instance.get_latest_materialization_event(audit)
            # By the clock that Dagster stamped it with, which may have been set back since.
            if last is None or abs(time.time() - last.timestamp) * SECOND > DAY:
                due.append(audit)
    return due


def _is_audited(vendor: Vendor) -> bool:
    is_evidence = any(STATUS_PAGE in contract.evidence for contract in vendor.contracts.values())
    return is_evidence or vendor.status_page.url is not None


def _page_asset(vendor: str) -> dg.AssetsDefinition:
    key = asset_keys.status_page(vendor)

    @dg.asset(
        key=key,
        group_name=identifier(vendor),
        description=f"What {vendor}'s status page says. It is read only when a poll is due.",
        check_specs=[dg.AssetCheckSpec("page_was_read", asset=key)],
    )
    def status_page(vendorwatch: DeploymentResource) -> dg.MaterializeResult:  # type: ignore[type-arg]
        with vendorwatch.opened() as deployment:
            poll = (sync if is_due(deployment, vendor) else last_poll)(deployment, vendor)
            tags = tagged(_gist(deployment, vendor))
            history = history_of(deployment.ledger, vendor)
        covered = [{"from": moment(each.start), "to": moment(each.end)} for each in history.covered]
        metadata = {
            "format": poll.format,
            "last_read": moment(poll.read_at) if poll.read_at else None,
            "new_or_changed": poll.added,
            "stored": len(history.incidents),
            "complete": table(covered),
            "changed_afterwards": table([edit.to_json() for edit in history.edits[-20:]]),
        }
        check = warning(problem=poll.problem)
        return dg.MaterializeResult(metadata=present(metadata), check_results=[check], tags=tags)

    return status_page


def _audit_asset(vendor: str, polled: bool) -> dg.AssetsDefinition:
    key = asset_keys.audit(vendor)

    @dg.asset(
        key=key,
        deps=[asset_keys.status_page(vendor)] if polled else [],
        group_name=identifier(vendor),
        description=f"The last twelve months of {vendor}'s status page.",
        check_specs=[dg.AssetCheckSpec("no_red_flags", asset=key)],
    )
    def audit(vendorwatch: DeploymentResource) -> dg.MaterializeResult:  # type: ignore[type-arg]
        with vendorwatch.opened() as deployment:
            tags = tagged(_gist(deployment, vendor))
            result = audit_of(deployment, vendor)
        flags = [{"flag": f.message, "quotes": " ".join(f.quotes)} for f in result.red_flags]
        check = warning(red_flags=table(flags) if flags else None)
        return dg.MaterializeResult(metadata=_summary(result), check_results=[check], tags=tags)

    return audit


def _summary(audit: Audit) -> Metadata:
    from vendorwatch.diligence.audit.plot import plot

    return present(
        {
            "findings": table([{"about": k, "finding": v} for k, v in findings(audit).items()]),
            "plot": picture(plot(audit, "svg").decode()),
            "incidents": len(audit.incidents),
            "red_flags": len(audit.red_flags),
            "coverage_percent": plotted(audit.coverage),
            "root_cause_percent": plotted(audit.root_cause_share),
        }
    )

"""Alerts as an asset, so that the UI shows them with or without Slack."""

from typing import Any

import dagster as dg

from assets.metadata import present, verbatim
from vendorwatch.util import asset_keys
from vendorwatch.util.formatting import moment

alerts_asset = dg.AssetSpec(
    asset_keys.ALERTS,
    group_name=asset_keys.PREFIX,
    description="Every alert, as it is raised. See the Events tab.",
)


def alert_event(alert: Any) -> dg.AssetMaterialization:
    metadata = {
        "alert": alert.title,
        "detail": alert.detail,
        "what_to_do": alert.action,
        "ticket": alert.ticket and verbatim(alert.ticket),
        "kind": alert.kind,
        "vendor": alert.vendor,
        "raised": moment(alert.raised_at),
    }
    return dg.AssetMaterialization(asset_keys.ALERTS, metadata=present(metadata))

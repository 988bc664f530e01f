"""What a Dagster workspace loads."""

import os

import dagster as dg

from dagster_project.build import build_definitions
from vendorwatch.config.loading import (
    CONFIG_VARIABLE,
    config_path,
    load_config_or_last_good,
)
from vendorwatch.deployment import Deployment
from vendorwatch.util import asset_keys


def _definitions() -> dg.Definitions:
    if not os.environ.get(CONFIG_VARIABLE) and not config_path().exists():
        advice = (
            "There is no vendorwatch.yaml here. Run `vendorwatch init` and reload the definitions, "
            "or try `vendorwatch demo`."
        )
        return dg.Definitions(
            [dg.AssetSpec((asset_keys.PREFIX, "get_started"), description=advice)]
        )
    loaded = load_config_or_last_good()
    with loaded.scrubber.scrubbing_errors(), Deployment(loaded, read_only=True) as deployment:
        return build_definitions(deployment)


defs = _definitions()

"""Dagster's definitions, built from the config."""

from typing import Any

import dagster as dg

from assets import names
from assets.alerts import alerts_asset
from assets.bench import bench_asset
from assets.canaries import canary_assets
from assets.claim_page import supplements_and_notices
from assets.config_state import config_asset
from assets.contracts import claim_asset, compliance_asset
from assets.drills import drills_asset
from assets.freshness import with_freshness
from assets.health import archive_asset, daily_health_asset
from assets.overview import overview_asset
from assets.partitions import Partitions
from assets.report import report_asset
from assets.resources import DeploymentResource
from assets.sources import source_asset
from assets.status import status_assets
from dagster_project.executors import low_priority_executor
from dagster_project.jobs import (
    approve_job,
    digest_job,
    filing_job,
    hold_job,
    reconcile_job,
    sign_ins_job,
)
from dagster_project.pruning import prune_job
from dagster_project.schedules import schedules_by_job
from dagster_project.sqlite_engines import reuse_engines
from sensors.alerts import vendorwatch_alerts, vendorwatch_run_failed
from sensors.claims import vendorwatch_due_claims, vendorwatch_replies
from sensors.config_state import config_sensor
from sensors.evidence import vendorwatch_new_day, vendorwatch_new_evidence
from sensors.pages import pages_sensor
from sensors.traffic import vendorwatch_traffic
from sensors.watch import keep_watch_sensor
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.drills.results import drillable

reuse_engines()  # here, since each of up's services and each run imports this module

_SENSORS = {
    names.HEALTH: vendorwatch_new_day,
    names.STATEMENTS: vendorwatch_new_evidence,
    names.FILING: vendorwatch_due_claims,
}
# Their work grows with the number of series, and they time nothing.
_EXECUTORS = dict.fromkeys((names.HEALTH, names.STATEMENTS, names.REPORT), low_priority_executor)


def build_definitions(deployment: Deployment) -> dg.Definitions:
    assets = {
        job: (description, with_freshness(selection, deployment.config))
        for job, (description, selection) in _assets_by_job(deployment).items()
    }
    with_runs = [asset for _, selection in assets.values() for asset in selection]
    keys = {key for asset in with_runs for key in asset.keys}
    asset_jobs = [
        dg.define_asset_job(
            name,
            selection,
            description=description,
            tags=names.RUN_TAGS,
            executor_def=_EXECUTORS.get(name),
        )
        for name, (description, selection) in assets.items()
        if selection
    ]
    claim_jobs = [filing_job, reconcile_job, approve_job, hold_job]
    jobs: list[Any] = [*asset_jobs, *claim_jobs, digest_job, prune_job]
    if any(vendor.has_a_token for vendor in deployment.config.vendors.values()):
        jobs.append(sign_ins_job)
    present = {job.name for job in jobs}
    by_job = _SENSORS | {names.WATCH: keep_watch_sensor(deployment.config)}
    sensors = [
        *(sensor for job, sensor in by_job.items() if job in present),
        config_sensor(deployment.loaded),
        pages_sensor(keys),
        vendorwatch_replies,
        vendorwatch_traffic,
        vendorwatch_alerts,
    ]
    path = deployment.config_path
    return dg.Definitions(
        assets=[
            overview_asset(keys),
            alerts_asset,
            config_asset,
            supplements_and_notices,
            *with_runs,
        ],
        jobs=jobs,
        schedules=[s for job, s in schedules_by_job(deployment.config).items() if job in present],
        sensors=[*(sensor.for_config(path) for sensor in sensors), vendorwatch_run_failed],
        resources={"vendorwatch": DeploymentResource(config_path=str(path))},
        # A process for each step would cost more than the step.
        executor=dg.in_process_executor,
    )


def _assets_by_job(deployment: Deployment) -> dict[str, tuple[str, list[dg.AssetsDefinition]]]:
    config, partitions = deployment.config, Partitions.of(deployment)
    has_probes = any(vendor.probes for vendor in config.vendors.values())
    health = [daily_health_asset(config, vendor, partitions) for vendor in config.vendors]
    benches = [bench_asset(name) for name, vendor in config.vendors.items() if vendor.bench]
    drills = [drills_asset(vendor, config.drills) for vendor in drillable(config)]
    pages = [a for name, vendor in config.vendors.items() for a in status_assets(name, vendor)]
    pulled = [
        source_asset(name, series, source)
        for name, vendor in config.vendors.items()
        for series, source in vendor.sources.items()
    ]
    statements = []
    for vendor, name, contract in config.contracts():
        statements.append(compliance_asset(vendor, name, contract, partitions))
        if contract.pays_credits:
            statements.append(claim_asset(vendor, name, contract, partitions))
    return {
        names.WATCH: ("Runs the canaries.", [canary_assets(config)] if has_probes else []),
        names.SOURCES: ("Pulls what is new from the sources.", pulled),
        names.HEALTH: (
            "Validates and seals evidence.",
            health and [*health, archive_asset(config)],
        ),
        names.STATEMENTS: ("Draws up statements and prepares claims.", statements),
        names.STATUS: ("Reads status pages and audits them.", pages),
        names.BENCH: ("Benchmarks vendors.", benches),
        names.DRILLS: ("Runs the failure drills.", drills),
        names.REPORT: ("Writes the report.", [report_asset]),
    }

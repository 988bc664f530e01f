import dagster as dg
import pytest

from assets import names
from dagster_project.build import build_definitions
from testbed.console import Console
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.bench.results import due_vendors
from vendorwatch.util.instants import DAY

pytestmark = pytest.mark.slow


def test_the_schedule_runs_what_is_due_and_then_waits(tmp_path):
    small = {"workloads": "lifecycle", "rounds": 1}
    local = {"driver": {"kind": "local"}}
    Console(
        tmp_path, acme=local | {"bench": small | {"every": "7d"}}, manual=local | {"bench": small}
    )
    with (
        Deployment.open(tmp_path / "vendorwatch.yaml") as deployment,
        dg.instance_for_test() as instance,
    ):
        definitions = build_definitions(deployment)
        schedule = definitions.resolve_schedule_def(f"{names.BENCH}_schedule")
        context = dg.build_schedule_context(
            instance,
            resources=definitions.resources,
            repository_def=definitions.get_repository_def(),
        )
        [request] = schedule.evaluate_tick(context).run_requests
        assert list(request.asset_selection) == [dg.AssetKey(["vendorwatch", "acme", "bench"])]

        job = definitions.resolve_job_def(names.BENCH)
        result = job.execute_in_process(asset_selection=request.asset_selection)
        [event] = result.get_asset_materialization_events()
        metadata = event.materialization.metadata
        assert metadata["lifecycle_provision_p50_ms"].value > 0
        assert {"comparison", "plots"} <= set(metadata)
        assert [check.passed for check in result.get_asset_check_evaluations()] == [True]

        assert due_vendors(deployment) == []
        later = deployment.now() + 7 * DAY
        deployment.now = lambda: later
        assert due_vendors(deployment) == ["acme"]

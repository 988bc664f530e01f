"""What the code location does for itself where `vendorwatch up` is not there to do it."""

import logging
import time
from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._core.remote_origin import RemoteRepositoryOrigin
from dagster._core.test_utils import create_run_for_test, freeze_time
from dagster._core.workspace.load_target import GrpcServerTarget
from dagster._daemon.monitoring.run_monitoring import check_run_timeout
from ruamel.yaml import YAML

from assets import names
from assets.storage_check import JOB_VARIABLE, require_lasting_storage
from dagster_project.build import build_definitions
from sensors import runs
from testbed.project import ROOT
from vendorwatch.config.loading import LAST_GOOD_VARIABLE, load_and_keep_config, load_config
from vendorwatch.util.errors import InputError

POSTGRES = {"database": "postgresql://127.0.0.1/ledger"}


def test_a_broken_edit_leaves_the_latest_good_config_in_force(project, monkeypatch):
    copy = project.folder / "last-good.yaml"
    monkeypatch.setenv(LAST_GOOD_VARIABLE, str(copy))
    project.write("vendorwatch.yaml", "version: 1\nvendrs: {}")
    with pytest.raises(InputError, match=r"vendorwatch\.yaml.*vendrs"):
        load_and_keep_config()
    for vantage in ("first", "second"):
        project.config["vantage"] = vantage
        project.save()
        load_and_keep_config()
    project.write("vendorwatch.yaml", "version: 1\nvendrs: {}")
    assert load_and_keep_config().config.vantage == "second"
    assert copy.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("storage", "job", "lacking"),
    [
        ({}, names.WATCH, "storage.database"),
        (POSTGRES, names.HEALTH, "storage.archive"),
        (POSTGRES, names.WATCH, None),
        (POSTGRES | {"archive": "s3://evidence"}, names.HEALTH, None),
    ],
)
def test_a_run_stores_no_evidence_in_a_container_that_will_vanish(
    project, monkeypatch, storage, job, lacking
):
    project.config["storage"] = storage
    project.save()
    require_lasting_storage(load_config())
    monkeypatch.setenv(JOB_VARIABLE, job)
    require_lasting_storage(load_config())
    elsewhere = load_config(home=project.folder / "another container")
    if lacking:
        with pytest.raises(InputError, match=lacking):
            require_lasting_storage(elsewhere)
    else:
        require_lasting_storage(elsewhere)


@pytest.mark.parametrize("storage", [{}, {"database": "sqlite:///ledger.db"}])
def test_runs_do_not_share_a_sqlite_ledger_over_the_network(project, monkeypatch, storage):
    project.config["storage"] = storage
    project.save()
    require_lasting_storage(load_config())
    monkeypatch.setenv(JOB_VARIABLE, names.WATCH)
    mounts = {"/": "ext4", str(project.folder): "nfs4"}
    listed = [SimpleNamespace(mountpoint=place, fstype=kind) for place, kind in mounts.items()]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: listed)
    with pytest.raises(InputError, match="network file system"):
        require_lasting_storage(load_config())


def test_watch_runs_do_not_pile_up_in_a_queue_that_stands_still(project, api, monkeypatch):
    project.config["vendors"]["b"] = project.vendor
    project.config["dagster"] = {"shards": 2}
    definitions = build_definitions(project.open())
    monkeypatch.setattr(runs, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    location = GrpcServerTarget("127.0.0.1", 1, None, "vendorwatch").create_origins()[0]
    with dg.instance_for_test() as instance:
        create_run_for_test(
            instance,
            names.WATCH,
            status=dg.DagsterRunStatus.QUEUED,
            tags=runs.shard_tag(0),
            remote_job_origin=RemoteRepositoryOrigin(location, "main").get_job_origin(names.WATCH),
        )
        sensed = definitions.resolve_sensor_def("vendorwatch_keep_watch").evaluate_tick(
            dg.build_sensor_context(
                instance, definitions=definitions, resources=definitions.resources
            )
        )
        scheduled = definitions.resolve_schedule_def(f"{names.WATCH}_schedule").evaluate_tick(
            dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
        )
    for tick in (sensed, scheduled):
        assert [request.tags["vendorwatch/shard"] for request in tick.run_requests] == ["1"]


def test_a_watch_that_went_down_with_its_machine_is_failed_in_the_end(project, api):
    request = runs.watch_request(project.open().config, 0, "key")
    defaults = YAML(typ="safe").load(ROOT / "dagster.yaml")
    with dg.instance_for_test(defaults) as instance:
        assert instance.get_concurrency_config().run_queue_config.max_concurrent_runs == -1
        run = create_run_for_test(instance, names.WATCH, tags=request.tags)
        instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", names.WATCH), run.run_id)
        for minutes, status in ((46, "STARTED"), (120, "FAILURE")):
            with freeze_time(time.time() + minutes * 60):
                record = instance.get_run_record_by_id(run.run_id)
                check_run_timeout(instance, record, logging.getLogger(), 0)
            assert instance.get_run_by_id(run.run_id).status.value == status

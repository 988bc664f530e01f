"""Dagster after a crash, and under a clock that is set."""

import logging
import os
import subprocess
import time

import dagster as dg
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler import instigation
from dagster._core.test_utils import create_run_for_test, freeze_time
from dagster._daemon.monitoring.run_monitoring import check_run_timeout

from assets import names
from assets.resources import DeploymentResource
from dagster_project.dev import close_dead_runs, forget_the_future
from sensors.alerts import vendorwatch_alerts
from sensors.runs import CLOSES_DEAD_RUNS, watch_request


def test_only_our_own_dead_runs_are_closed():
    with dg.instance_for_test() as instance:
        home = os.environ | {"DAGSTER_HOME": instance.root_directory}
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=home) as worker:
            runs = []
            for pid, tags in ((worker.pid, names.RUN_TAGS), (1, names.RUN_TAGS), (1, {})):
                runs.append(create_run_for_test(instance, tags=tags).run_id)
                started = dg.DagsterEvent(dg.DagsterEventType.RUN_START.value, "job", pid=pid)
                instance.report_dagster_event(started, runs[-1])
            close_dead_runs(instance)
        statuses = [instance.get_run_by_id(run).status.value for run in runs]
    assert statuses == ["STARTED", "CANCELED", "STARTED"]


def test_ticks_from_the_future_are_forgotten_and_the_cursor_is_kept():
    now, kind = float(int(time.time())), InstigatorType.SENSOR
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "repository")
    data = instigation.SensorInstigatorData(last_tick_timestamp=now + 3600, cursor="7")
    state = instigation.InstigatorState(
        RemoteInstigatorOrigin(repository, "sensor"),
        kind,
        instigation.InstigatorStatus.RUNNING,
        data,
    )
    ids = state.instigator_origin_id, state.selector_id
    with dg.instance_for_test() as instance:
        instance.add_instigator_state(state)
        for at in (now - 60, now + 3600):
            skipped = instigation.TickStatus.SKIPPED
            instance.create_tick(
                instigation.TickData(ids[0], "sensor", kind, skipped, at, selector_id=ids[1])
            )
        forget_the_future(instance, now)
        assert [tick.timestamp for tick in instance.get_ticks(*ids)] == [now - 60]
        kept = instance.get_instigator_state(*ids).instigator_data
    assert (kept.last_tick_timestamp, kept.cursor) == (now, "7")


def test_under_up_no_time_limit_lets_a_jump_of_the_clock_end_the_watch(project, api, monkeypatch):
    monkeypatch.setenv(CLOSES_DEAD_RUNS, "1")
    request = watch_request(project.open().config, 0, "key")
    with dg.instance_for_test() as instance:
        run = create_run_for_test(instance, tags=request.tags)
        instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", "job"), run.run_id)
        with freeze_time(time.time() + 100 * 86400):
            [record] = instance.get_run_records()
            check_run_timeout(instance, record, logging.getLogger(), 86400)
        assert instance.get_run_by_id(run.run_id).status.value == "STARTED"


def test_without_up_the_alerts_sensor_notices_a_set_clock(project):
    project.save()
    resource = DeploymentResource(config_path=str(project.path))
    for now in ("2026-06-10T08:00Z", "2026-09-10T08:00Z"):
        project.set_clock(now)
        vendorwatch_alerts(dg.build_sensor_context(), vendorwatch=resource)
    assert [alert["title"][:25] for alert in project.alerts()] == ["The clock was set forward"]

"""What Dagster has recorded as done in the future, after the clock is set back."""

import logging
import time

import dagster as dg
import pytest
from dagster._core.test_utils import create_test_daemon_workspace_context, freeze_time
from dagster._core.workspace.load_target import PythonFileTarget
from dagster._daemon.sensor import execute_sensor_iteration
from dagster._scheduler.scheduler import launch_scheduled_runs
from dagster._time import get_current_datetime

from assets.status import due_status_assets
from dagster_project.future_ticks import forget_the_future
from vendorwatch.util import asset_keys

DEFINITIONS = """
import dagster as dg

@dg.job
def job(): ...

def counting(name):
    @dg.sensor(name=name, job=job, default_status=dg.DefaultSensorStatus.RUNNING)
    def sensor(context):
        context.update_cursor(str(int(context.cursor or 0) + 1))
    return sensor

@dg.schedule("* * * * *", job=job, default_status=dg.DefaultScheduleStatus.RUNNING)
def every_minute():
    return dg.SkipReason()

defs = dg.Definitions(sensors=[counting("on"), counting("off")], schedules=[every_minute])
"""


@pytest.mark.slow
def test_sensors_and_schedules_go_on_with_their_cursors_and_one_turned_off_stays_off(tmp_path):
    (tmp_path / "defs.py").write_text(DEFINITIONS)
    target = PythonFileTarget(str(tmp_path / "defs.py"), None, str(tmp_path), "here")
    now, log = time.time(), logging.getLogger()
    with (
        dg.instance_for_test() as instance,
        create_test_daemon_workspace_context(target, instance) as workspace,
    ):

        def states():
            return {each.instigator_name: each for each in instance.all_instigator_state()}

        def ticked_at(seconds):
            with freeze_time(now + seconds):
                list(execute_sensor_iteration(workspace, log, None, None))
                list(launch_scheduled_runs(workspace, log, get_current_datetime(), {}))
            near = {"after": now + seconds - 60, "before": now + seconds + 1}
            return {
                name
                for name, state in states().items()
                if instance.get_ticks(state.instigator_origin_id, state.selector_id, **near)
            }

        ticked_at(86400)
        assert ticked_at(86460) == {"on", "off", "every_minute"}
        off = states()["off"]
        instance.update_instigator_state(off.with_status(type(off.status).STOPPED))
        assert ticked_at(0) == set()

        forget_the_future(instance, now)
        assert ticked_at(60) == {"on", "every_minute"}
        assert [states()[name].instigator_data.cursor for name in ("on", "off")] == ["3", "2"]

        forget_the_future(instance, now + 61)
        on = states()["on"]
        assert instance.get_ticks(on.instigator_origin_id, on.selector_id)


@pytest.mark.parametrize(("days_ago", "is_due"), [(2, True), (0.5, False), (-100, True)])
def test_an_audit_from_the_future_is_done_again(project, instance, monkeypatch, days_ago, is_due):
    project.contract["evidence"] = ["status_page"]
    audit, then = dg.AssetKey(asset_keys.audit("acme")), time.time() - days_ago * 86400
    with monkeypatch.context() as wrong_clock:
        wrong_clock.setattr(time, "time", lambda: then)
        instance.report_runless_asset_event(dg.AssetMaterialization(audit))
    assert (audit in due_status_assets(project.open(), instance)) == is_due

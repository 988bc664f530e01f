import signal
import threading
from datetime import timedelta

import dagster as dg
import pytest
from dagster._utils.interrupts import capture_interrupts

from assets.canaries import _keep_watch
from testbed.failing_postgres import failing_postgres
from testbed.programs import wait_for
from vendorwatch.watch.backlog import Backlog
from vendorwatch.watch.spool import Spool

pytestmark = pytest.mark.slow


def test_a_change_while_the_ledger_is_away_ends_no_run_and_is_shown_later(project, api):
    with failing_postgres() as database:
        project.config["storage"] = {"database": database.url}
        deployment = project.open()
        events = _keep_watch(deployment, ["acme"], timedelta(minutes=1))
        checks = (each.passed for each in events if isinstance(each, dg.AssetCheckEvaluation))
        assert next(checks)

        def come_back():
            wait_for(lambda: len(Spool(deployment)) > 5, "a report to be due")
            database.start()

        database.crash()
        api.status = 503
        recovery = threading.Thread(target=come_back)
        recovery.start()
        try:
            assert False in checks
        finally:
            recovery.join()
            events.close()


def test_a_signal_that_dagster_keeps_to_itself_ends_a_watch_whose_ledger_hangs(
    project, api, monkeypatch
):
    monkeypatch.setattr(Backlog, "is_hung", True)
    events = _keep_watch(project.open(), ["acme"], timedelta(seconds=15))
    with capture_interrupts():
        next(events)
        signal.raise_signal(signal.SIGINT)
        events.close()
    assert len(project.json("observations", "acme", "api")) == len(api.requests) < 10

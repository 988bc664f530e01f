import signal
import threading
import time
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.errors import raise_execution_interrupts

from assets import canaries
from assets.canaries import _keep_watch
from tests.testbed.failing_postgres import failing_postgres
from tests.testbed.programs import wait_for
from vendorwatch.watch.backlog import Backlog
from vendorwatch.watch.spool import Spool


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


def test_an_interrupt_ends_the_watch_while_the_ledger_hangs(project, api, monkeypatch):
    released = threading.Event()

    def hang(*_):
        assert threading.current_thread() is not threading.main_thread()  # which must hear it
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(20)

    monkeypatch.setattr(Backlog, "is_hung", True)
    monkeypatch.setattr(canaries, "reading_of", hang)
    with raise_execution_interrupts(), pytest.raises(dg.DagsterExecutionInterruptedError):
        list(_keep_watch(project.open(), ["acme"], timedelta(seconds=15)))
    released.set()
    made = len(api.requests)
    time.sleep(1.5)
    assert len(project.json("observations", "acme", "api")) == len(api.requests) == made

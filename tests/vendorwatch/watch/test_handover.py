"""Handovers while another program holds SQLite's write lock."""

import threading
import time

import pytest

from testbed.watching import Watching
from vendorwatch.ledger.schema import shifts
from vendorwatch.util.instants import SECOND
from vendorwatch.watch.handover import RESERVE_AHEAD, Shift
from vendorwatch.watch.loop import Watch

pytestmark = pytest.mark.slow


def test_a_watch_that_cannot_write_still_stops_where_its_successor_begins(project, api):
    deployment = project.open()
    with Watching(project) as watch:
        watch.wait_for("ok")
        begins = Shift(deployment.ledger, "main").take_over(["acme"], deployment.now())["acme"]
        with deployment.ledger.transaction():
            time.sleep(RESERVE_AHEAD / SECOND + 3)
        watch.thread.join(30)
        assert not watch.thread.is_alive()
    assert begins - 2 * SECOND < max(each.at for each in watch.records) < begins + SECOND


def test_a_reservation_that_waited_for_the_lock_is_not_left_in_the_past(project, api, monkeypatch):
    deployment, reserve, leads = project.open(), Shift.reserve, []

    def slow_at_first(shift, until, *others):
        time.sleep(0 if leads else RESERVE_AHEAD / SECOND)
        leads.append(until - deployment.now())
        return reserve(shift, until, *others)

    monkeypatch.setattr(Shift, "reserve", slow_at_first)
    watch = Watch(deployment)
    watch._reserved_until = watch._shift.take_over(["acme"], deployment.now())
    watch._reserve()
    assert leads[0] <= 0
    assert deployment.ledger.first(shifts.select()).reserved_until > deployment.now()


def test_a_successor_that_waited_for_the_lock_does_not_begin_in_the_past(project, api):
    deployment, holding, released = project.open(), threading.Event(), []

    def hold():
        with deployment.ledger.transaction():
            holding.set()
            time.sleep(2)
            released.append(deployment.now())

    holder = threading.Thread(target=hold)
    holder.start()
    holding.wait()
    begins = Shift(deployment.ledger, "main").take_over(["acme"], deployment.now())
    holder.join()
    assert begins["acme"] > released[0] - SECOND

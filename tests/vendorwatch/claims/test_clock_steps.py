"""A clock that is set under a running service, beside the same time passing in earnest."""

import pytest

from vendorwatch import clock
from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.alerts.monitoring import alert_on_clock_step
from vendorwatch.pipeline.passes import prepare_contract
from vendorwatch.util.instants import MINUTE, from_iso


@pytest.fixture
def serve(project, monkeypatch):
    """A service runs for some minutes, with the clock at a given time."""
    uptime = [MINUTE]
    monkeypatch.setattr(clock, "uptime", lambda: uptime[0])

    def serve(time, minutes=0):
        project.set_clock(time)
        deployment = project.open()
        for _ in range(minutes):
            alert_on_clock_step(deployment)
            uptime[0] += MINUTE
        alert_on_clock_step(deployment)

    return serve


@pytest.mark.parametrize("wrong", ["2026-07-20T00:00Z", "2026-12-01T00:00Z"])
def test_a_jump_forward_files_and_expires_nothing(
    project, mail, june_breach, pass_at, serve, wrong
):
    assert pass_at("2026-06-11T00:00Z") == "draft"
    serve("2026-06-11T00:00Z")
    told = project.alerts()
    assert pass_at(wrong) == "draft"
    assert (mail.messages, project.alerts()) == ([], told)
    serve(wrong, minutes=3)
    assert "the clock was set" in project.call("now").out
    [alert] = project.alerts("run_failed")
    assert alert["title"].startswith("The clock was set forward by")
    assert pass_at("2026-06-11T00:03Z") == "draft"
    assert project.claim()["waits_because"] == []


def test_a_step_that_stands_for_an_hour_is_believed(mail, june_breach, pass_at, serve):
    pass_at("2026-06-11T00:00Z")
    serve("2026-06-11T00:00Z")
    serve("2026-07-20T00:00Z", minutes=59)
    assert pass_at("2026-07-20T00:00Z") == "draft"
    serve("2026-07-20T00:00Z", minutes=1)
    assert pass_at("2026-07-20T00:00Z") == "filed"


def test_time_that_passed_while_switched_off_is_not_doubted(
    mail, june_breach, pass_at, serve, monkeypatch
):
    pass_at("2026-06-11T00:00Z")
    serve("2026-06-11T00:00Z")
    monkeypatch.setattr(clock, "_boot", lambda: "another")
    assert pass_at("2026-07-20T00:00Z") == "filed"


def test_an_announcement_delivered_under_a_slow_clock_keeps_its_review(
    project, mail, slack, june_breach, pass_at, serve
):
    slack.stop()
    project.set_clock("2026-07-10T00:00Z")
    prepare_contract(project.open().contract("acme", "uptime"))
    serve("2026-07-10T00:00Z")
    slack.start()
    pass_at("2026-06-20T00:00Z")
    assert "Claim acme-uptime-2026-06 is ready" in slack.titles
    assert pass_at("2026-07-10T00:00Z") == "draft"


def test_a_post_made_under_a_fast_clock_is_looked_for_at_the_true_time(project, slack, serve):
    asked = []
    history = slack._history
    slack._history = lambda handler, query: (asked.append(query), history(handler, query))
    serve("2026-06-11T00:00Z")
    serve("2026-12-01T00:00Z")
    slack.faults.append("drop")
    deliver_alerts(project.open())
    project.set_clock("2026-06-11T00:00Z")
    deliver_alerts(project.open())
    assert int(asked[0]["oldest"]) < from_iso("2026-06-11T00:00Z") / 1000


def test_a_second_step_gets_an_hour_and_an_alert_of_its_own(
    project, mail, june_breach, pass_at, serve
):
    pass_at("2026-06-11T00:00Z")
    serve("2026-06-11T00:00Z")
    serve("2026-06-12T00:00Z", minutes=59)
    serve("2026-07-20T00:00Z", minutes=2)
    assert pass_at("2026-07-20T00:00Z") == "draft"
    assert len(project.alerts("run_failed")) == 2

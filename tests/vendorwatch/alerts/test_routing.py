import json

import pytest

from testbed.slack import CHANNEL
from testbed.web import WebServer
from vendorwatch.alerts.delivery import deliver_alerts

pytestmark = pytest.mark.slow


@pytest.fixture
def pager(project):
    def respond(handler):
        server.events.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        handler.reply(server.status)

    with WebServer(respond) as server:
        server.events, server.status = [], 202
        project.config["alerts"] = {
            "paging": {"url": server.url, "routing_key": "planted-routing-key"},
            "routes": [{"kinds": "outage", "page": True}],
        }
        yield server


def test_an_alert_and_its_replies_go_to_each_channel_that_a_route_names(project, see, slack):
    project.config["vendors"]["other"] = {}
    project.config["alerts"] = {
        "routes": [
            {
                "vendors": "acme",
                "kinds": "outage",
                "channel": "CONCALL",
                "mention": ["S42X", "here"],
            },
            {"kinds": ["outage", "breach"], "channel": "CVENDORS"},
            {"vendors": "other", "channel": "COTHER"},
            {"kinds": "blind", "mention": "U42X"},
        ]
    }
    see("xx.??")
    channels = [post["channel"] for post in slack.posts]
    assert channels == ["CONCALL", "CVENDORS", "CONCALL", "CVENDORS", CHANNEL]
    assert [post.get("thread_ts") for post in slack.posts[2:4]] == [
        p["ts"] for p in slack.posts[:2]
    ]
    mentions = [post["text"].rpartition("Dagster>")[2] for post in slack.posts]
    assert mentions == [" <!subteam^S42X> <!here>", "", "", "", " <@U42X>"]


def test_a_channel_that_refuses_holds_up_no_other(project, see, slack):
    project.config["alerts"] = {"routes": [{"kinds": "outage", "channel": "CGONE"}]}
    slack.faults.append("channel_not_found")
    see("xx??")
    assert slack.titles == ["Monitoring is blind for acme api"]


def test_an_outage_pages_and_its_recovery_resolves_even_with_slack_down(project, see, slack, pager):
    slack.stop()
    see("xx.")
    trigger, resolve = pager.events
    assert (trigger["event_action"], resolve["event_action"]) == ("trigger", "resolve")
    assert trigger["dedup_key"] == resolve["dedup_key"]
    assert trigger["routing_key"] == "planted-routing-key"
    assert trigger["payload"]["summary"] == "acme api is failing"
    assert b"planted" not in b"".join(
        p.read_bytes() for p in project.folder.glob(".*/ledger.db*") if p.is_file()
    )


def test_a_page_that_failed_is_sent_again_as_the_same_incident(project, see, pager):
    pager.status = 500
    see("xx")
    pager.status = 202
    assert deliver_alerts(project.open(), patience=30) == 0
    assert pager.events[0] == pager.events[1]


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ({"kinds": "outages"}, "did you mean 'outage'?"),
        ({"vendors": "acne"}, "did you mean 'acme'?"),
        ({"mention": "<!everyone>"}, "expected here, channel"),
        ({"page": True}, "needs `alerts.paging`"),
        ({"channel": "C1"}, "needs `slack.token`"),
    ],
)
def test_a_route_that_cannot_work_is_refused(project, route, message):
    project.config["alerts"] = {"routes": [route]}
    assert message in project.refusal("check")


def test_a_relapse_that_pages_after_a_muted_outage_is_resolved(project, see, slack, pager):
    project.call("mute", "acme", "--for", "2h")
    see("xx.")
    project.call("mute", "acme", "--for", "0s")
    see("xx" + "." * 11)
    assert slack.titles == ["acme api is failing again", "acme api has recovered"]
    trigger, resolve = pager.events
    assert (resolve["event_action"], resolve["dedup_key"]) == ("resolve", trigger["dedup_key"])


def test_a_mute_during_a_relapse_leaves_no_page_open(project, see, pager):
    see("xx.xx")
    project.call("mute", "acme", "--for", "2h")
    see("x" * 11)
    project.call("mute", "acme", "--for", "0s")
    see("x.")
    last_actions = {event["dedup_key"]: event["event_action"] for event in pager.events}
    assert list(last_actions.values()) == ["resolve"]

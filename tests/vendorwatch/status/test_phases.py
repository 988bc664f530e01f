"""Feeds that say when the impact changed, and for which component. Times are minutes of one day."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html import escape

import pytest

from testbed.project import real_feed
from testbed.status_pages import atom, aws_event, import_feed, incident, statuspage
from vendorwatch.config.status_page import StatusPage
from vendorwatch.sla.spans import Spans
from vendorwatch.status.formats import parse_feed
from vendorwatch.status.versions import Version, current
from vendorwatch.util.instants import MINUTE, instant_of

DAY = datetime(2026, 6, 2, tzinfo=UTC)
ANY_IMPACT = ("minor", "major", "critical")
AWS = "aws-health/historyevents-2025-10-20-excerpt.json"


def at(minute):
    return (DAY + timedelta(minutes=minute)).isoformat()


def read(*feeds):
    """The one incident of which these tell, oldest first."""
    texts = (each if isinstance(each, str) else json.dumps(each) for each in feeds)
    told = (parse_feed(text.encode(), "feed").incidents for text in texts)
    return current([Version(n, only) for n, [only] in enumerate(told)])


def minutes(spans):
    return [tuple((edge - instant_of(DAY)) // MINUTE for edge in span) for span in spans]


def down(posted, **page):
    page = StatusPage(**page)
    return minutes(posted.as_seen_under(page).down) if posted.counts_under(page) else []


def unknown(posted, **page):
    return minutes(posted.in_doubt_under(StatusPage(**page)))


@pytest.mark.parametrize(
    ("page", "seconds", "credit"),
    [
        ({"components": "ec2"}, 0, 0),
        ({"components": "ec2", "impacts": ANY_IMPACT}, 942 * 60, 3000),
        ({"components": "dynamodb"}, 7960 + 18066, 1200),
        ({"components": "dynamodb", "impacts": "critical"}, 3652, 1200),
        ({"components": "dynamodb", "regions": "eu-west-1"}, 0, 0),
        ({}, 7960 + 18066, 1200),
    ],
)
def test_aws_on_20_october_2025(project, page, seconds, credit):
    project.set_clock("2025-11-02T00:00:00Z")
    project.contract["evidence"] = ["status_page"]
    project.vendor["status_page"] = page
    project.json("status", "import", real_feed(AWS), "--vendor", "acme")
    statement = project.statement("2025-10")
    assert (statement["downtime_seconds"], float(statement["credit_amount"] or 0)) == (
        seconds,
        credit,
    )


@pytest.mark.parametrize(
    ("components", "total"), [((), [370.4, 1033.5]), ("Actions", [14.6, 554.7])]
)
def test_githubs_components_were_out_for_less_than_its_incidents_lasted(project, components, total):
    project.set_clock("2026-10-02T00:00:00Z")
    project.contract |= {"evidence": ["status_page"], "window": "quarter"}
    project.vendor["status_page"] = {"components": components}
    feed = real_feed("statuspage-json/github-incidents-2026-08.json")
    project.json("status", "import", feed, "--vendor", "acme")
    quarters = map(project.statement, ["2026-06", "2026-07"])
    assert [round(each["downtime_seconds"] / 60, 1) for each in quarters] == total


LOG = [(at(0), 1), (at(10), 3), (at(30), 2), (at(40), 1), (at(60), 0)]


@pytest.mark.parametrize(
    ("page", "spans"),
    [
        ({}, [(10, 40)]),
        ({"components": "tables", "impacts": "critical"}, [(10, 30)]),
        ({"components": "queues"}, [(10, 40)]),
        ({"components": "queues", "impacts": "critical"}, []),
        ({"components": "machines"}, []),
        ({"components": "machines", "impacts": ANY_IMPACT}, [(0, 60)]),
        ({"components": "spared", "impacts": ANY_IMPACT}, []),
    ],
)
def test_an_aws_service_follows_the_event_up_to_its_own_worst(page, spans):
    assert down(read(aws_event(LOG, tables=3, queues=2, machines=1, spared=0)), **page) == spans


def test_an_aws_service_follows_its_own_changes_which_are_in_milliseconds():
    changes = [
        {"service": "tables-us-east-1", "current_status": status}
        | {"timestamp": instant_of(DAY) + minute * MINUTE}
        for minute, status in [(15, "3"), (20, "0"), (35, "2"), (50, "0")]
    ]
    posted = read(aws_event(LOG, changes, tables=3, queues=2))
    assert down(posted, components="tables") == [(15, 20), (35, 50)]
    assert down(posted, components="queues") == [(10, 40)]


def test_an_aws_service_with_no_severity_of_its_own_is_not_given_the_events():
    posted = read(aws_event(LOG, tables="?"))
    assert down(posted, components="tables") == []
    assert unknown(posted, components="tables") == [(10, 40)]


def test_aws_items_each_give_the_impact():
    titles = ["Informational message", "Service disruption", "Informational message", "[Resolved]"]
    items = "".join(
        f"<item><title>{title}: Slow</title><pubDate>{at(10 * n)}</pubDate>"
        f"<guid>https://s.example/#ec2-us-east-1_{n}</guid></item>"
        for n, title in enumerate(titles)
    )
    posted = read(f"<rss><channel><generator>AWS Service Health</generator>{items}</channel></rss>")
    assert (down(posted), down(posted, impacts=ANY_IMPACT)) == ([(10, 20)], [(0, 30)])


def statuspage_update(minute, status="identified", **states):
    affected = [{"code": id, "new_status": state} for id, state in states.items()]
    return {"status": status, "display_at": at(minute), "affected_components": affected}


def statuspage_with(*updates, end=60, **fields):
    fields["components"] = [{"id": id, "name": id.title()} for id in ("api", "web", "git")]
    return statuspage(incident("a", at(0), end and at(end), incident_updates=updates, **fields))


CHANGING = (
    statuspage_update(60, "resolved", api="operational", web="operational"),
    statuspage_update(40, api="operational", web="partial_outage"),
    statuspage_update(10, api="major_outage", web="degraded_performance"),
    statuspage_update(0, api="degraded_performance", web="operational"),
)


@pytest.mark.parametrize(
    ("page", "spans"),
    [
        ({}, [(10, 60)]),
        ({"components": "API"}, [(10, 40)]),
        ({"components": "Web"}, [(40, 60)]),
        ({"components": "Web", "impacts": ANY_IMPACT}, [(10, 60)]),
        ({"impacts": "critical"}, [(10, 40)]),
    ],
)
def test_statuspage_follows_each_components_state(page, spans):
    assert down(read(statuspage_with(*CHANGING, impact="critical")), **page) == spans


def test_a_listed_component_that_no_update_rates_is_unknown_time():
    posted = read(statuspage_with(*CHANGING))
    assert (down(posted, components="Git"), unknown(posted, components="Git")) == ([], [(0, 60)])


def test_no_component_is_worse_than_the_vendor_rates_the_incident():
    assert down(read(statuspage_with(*CHANGING, impact="minor")), components="API") == []


def test_an_incident_rated_above_its_components_counts_for_the_page_alone():
    posted = read(statuspage_with(statuspage_update(0, api="degraded_performance")))
    assert (down(posted), down(posted, components="API")) == ([(0, 60)], [])


def test_components_that_never_change_say_nothing():
    posted = read(statuspage_with(statuspage_update(0, api="operational")))
    assert (posted.phases, down(posted, components="API")) == ((), [(0, 60)])


REOPENED = [(60, "resolved"), (45, "investigating"), (15, "resolved"), (0, "investigating")]


def test_a_reopened_incident_is_not_down_while_it_was_resolved():
    in_json = statuspage_with(*(statuspage_update(*each) for each in REOPENED))
    stamped = ((f"Jun 2, {m // 60:02}:{m % 60:02} UTC", s.title()) for m, s in REOPENED)
    in_atom = atom("a", at(60), *stamped)
    for feeds in ([in_json], [in_atom], [in_json, in_atom]):
        assert down(read(*feeds), impacts=ANY_IMPACT) == [(0, 15), (45, 60)]


def test_a_reopened_incident_is_open_though_it_keeps_its_time_of_resolution():
    updates = (statuspage_update(*each) for each in [(50, "monitoring"), *REOPENED[1:]])
    posted = read(statuspage_with(*updates, end=15, status="monitoring"))
    assert (posted.end, down(posted)) == (None, [(0, 15), (45, 50)])


def test_google_follows_each_update_in_each_region():
    def update(minute, status, *regions):
        where = [{"id": each} for each in regions]
        return {"when": at(minute), "status": status, "affected_locations": where}

    updates = [
        update(70, "AVAILABLE"),
        update(40, "SERVICE_INFORMATION", "us-east1"),
        update(20, "SERVICE_OUTAGE", "us-east1", "us-west1"),
        update(5, "SERVICE_DISRUPTION", "us-east1"),
    ]
    hit = [{"id": id, "title": id} for id in ("us-east1", "us-west1", "asia-east1")]
    event = {"id": "a", "external_desc": "Slow", "begin": at(0), "end": at(60), "updates": updates}
    posted = read([event | {"severity": "high", "previously_affected_locations": hit}])
    assert down(posted, regions="us-east1") == [(0, 40)]
    assert down(posted, regions="us-west1") == [(20, 40)]
    assert down(posted, regions="asia-east1") == []
    assert unknown(posted, regions="asia-east1") == [(0, 60)]


def test_better_stack_follows_each_resource():
    def update(minute, *states):
        affected = [{"status_page_resource_id": n, "status": s} for n, s in enumerate(states, 1)]
        attributes = {"published_at": at(minute), "affected_resources": affected}
        return {"id": str(minute), "type": "status_update", "attributes": attributes}

    updates = [
        update(60, "resolved", "resolved"),
        update(0, "downtime", "degraded"),
        update(20, "degraded", "downtime"),
    ]
    report = {
        "id": "a",
        "type": "status_report",
        "attributes": {"title": "Slow", "starts_at": at(0), "ends_at": at(60)},
        "relationships": {"status_updates": {"data": [{"id": u["id"]} for u in updates]}},
    }
    posted = read({"data": {"type": "status_page"}, "included": [report, *updates]})
    assert [down(posted, components=id) for id in "12"] == [[(0, 20)], [(20, 60)]]


def test_incident_ios_page_data_follows_each_impact():
    impacts = [
        {"component_id": id, "status_page_incident_id": "a", "status": status}
        | {"start_at": at(start), "end_at": at(end)}
        for id, status, start, end in [
            ("api", "degraded_performance", 0, 10),
            ("api", "full_outage", 10, 20),
            ("web", "partial_outage", 50, 60),
        ]
    ]
    posted = read({"component_impacts": impacts})
    assert (down(posted), down(posted, components="api")) == ([(10, 20), (50, 60)], [(10, 20)])


def incident_io_glimpse(minute, status, state):
    said = f"<b>Status: {status}</b>Hi.<b>Affected components</b><ul><li>API ({state})</li></ul>"
    return (
        f"<rss><channel><item><title>Slow</title><pubDate>{at(minute)}</pubDate>"
        f"<link>https://s.example/incidents/a</link><description>{escape(said)}</description>"
        "</item></channel></rss>"
    )


GLIMPSES = [
    incident_io_glimpse(0, "Investigating", "Degraded performance"),
    incident_io_glimpse(10, "Identified", "Full outage"),
    incident_io_glimpse(30, "Monitoring", "Operational"),
    incident_io_glimpse(60, "Resolved", "Operational"),
]


def test_incident_ios_feed_adds_up_over_the_polls():
    posted = read(*GLIMPSES)
    assert (down(posted), down(posted, impacts=ANY_IMPACT)) == ([(10, 30)], [(0, 30)])


def test_an_update_that_no_poll_saw_leaves_the_component_unknown():
    updates = [statuspage_update(minute) for minute in (0, 10, 30)]
    fuller = statuspage(incident("a", at(0), at(60), incident_updates=updates))
    posted = read(fuller, *GLIMPSES[:2], GLIMPSES[3])
    assert down(posted, components="API") == [(10, 30)]
    assert unknown(posted, components="API") == [(30, 60)]


def test_instatus_page_data_follows_each_outage():
    def outage(status, start, end=None):
        return {"noticeId": "a", "status": status, "from": at(start), "to": end and at(end)}

    notice = {"id": "a", "started": at(0), "resolved": at(60), "impact": "OPERATIONAL"}
    uptime = {
        "api": {"outages": [outage("OPERATIONAL", 20), outage("MAJOROUTAGE", 0, 20)]},
        "web": {"outages": [outage("PARTIALOUTAGE", 50)]},
    }
    notice["components"] = [{"id": id} for id in uptime]
    posted = read({"notices": {"a": notice}, "componentsUptime": uptime})
    assert [down(posted, components=id) for id in uptime] == [[(0, 20)], [(50, 60)]]


def test_instatus_summaries_rate_the_stretches_of_its_feed():
    def summary(minute, impact):
        notice = {"id": "a", "started": at(0), "updatedAt": at(minute), "impact": impact}
        return {"page": {"status": "HASISSUES"}, "activeIncidents": [notice]}

    feed = atom("a", at(0), ("Jun 2, 01:00 UTC", "Resolved"), ("Jun 2, 00:00 UTC", "Identified"))
    told = [(0, "DEGRADEDPERFORMANCE"), (10, "MAJOROUTAGE"), (25, "DEGRADEDPERFORMANCE")]
    posted = read(*(summary(*each) for each in told), feed)
    assert (down(posted), down(posted, impacts=ANY_IMPACT)) == ([(10, 25)], [(0, 60)])


def test_an_incident_with_no_phases_is_down_throughout():
    posted = replace(read(aws_event(LOG, machines=1)), phases=())
    assert (posted.down, down(posted)) == (Spans([posted.admitted]), [(0, 60)])


@pytest.mark.parametrize(
    ("name", "is_placed"), [("API (us-east-1)", True), ("API (us-east-12)", False), ("API", False)]
)
def test_a_components_name_may_place_an_incident_in_a_region(name, is_placed):
    posted = read(statuspage(incident("a", at(0), at(60), components=[{"id": "c", "name": name}])))
    assert posted.is_placed_in(StatusPage(regions="us-east-1")) is is_placed


def test_aws_places_an_event_in_its_region():
    posted = read(aws_event(LOG, tables=3))
    placed = (posted.is_placed_in(StatusPage(regions=each)) for each in ("us-east-1", "us-west-2"))
    assert list(placed) == [True, False]


def test_the_bundle_of_a_claim_on_phases_verifies(project):
    project.set_clock("2026-07-02T00:00:00Z")
    project.contract |= {"evidence": ["status_page"], "commitment": 99.99}
    project.contract["credits"] = [{"below": 99.99, "percent": 10}]
    project.vendor["status_page"] = {"components": "API"}
    import_feed(project, statuspage_with(*CHANGING))
    project.call("run")
    project.json("claims", "export", project.claim()["id"], "bundle")
    assert project.statement("2026-06")["downtime_seconds"] == 30 * 60
    assert project.json("claims", "verify", "bundle") == {"verified": True, "problems": []}

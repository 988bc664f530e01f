"""Feeds that leave things out."""

import json

import pytest

from testbed.status_pages import atom, import_feed, incident, statuspage

START, END = "2026-06-02T00:00:00Z", "2026-06-02T01:00:00Z"
OLD = incident("old", "2026-05-01T00:00:00Z", "2026-05-01T00:10:00Z")


@pytest.mark.parametrize(
    "document",
    [
        [
            {"id": "a", "external_desc": "Slow", "begin": START, "end": END}
            | dict.fromkeys(["created", "updates", "affected_products", "severity", "uri"])
        ],
        {"page": None, "incidents": [incident("a", START, END)], "components": None},
        {"notices": {"a": {"id": "a", "started": START, "resolved": END, "components": None}}},
        {
            "ec2-us-east-1": [
                {"summary": "Slow", "date": START, "arn": None, "status": None}
                | {"event_log": [{"status": 0, "timestamp": END, "message": None}]}
            ]
        },
    ],
)
def test_a_null_is_the_same_as_a_field_left_out(project, document):
    import_feed(project, json.dumps(document))
    [read] = project.json("status", "list", "acme")
    assert (read["start"], read["end"]) == (START, END)


def test_maintenance_to_come_does_not_stretch_what_a_feed_covers(project):
    planned = {"id": "b", "started": "2026-07-20T00:00Z", "impact": "UNDERMAINTENANCE"}
    notices = {"a": {"id": "a", "started": START, "resolved": END}, "b": planned}
    assert import_feed(project, json.dumps({"notices": notices}))["covers"] == [START, END]


def test_an_incident_that_names_no_component_is_no_uptime_of_the_chosen_one(project):
    project.contract["evidence"] = ["status_page"]
    project.vendor["status_page"] = {"components": "Sandboxes"}
    import_feed(project, statuspage(OLD, incident("a", START, END), made_at="2026-07-01T00:00Z"))
    statement = project.statement("2026-06")
    assert (statement["downtime_seconds"], statement["unknown_seconds"]) == (0, 3600)


def test_the_time_after_an_open_unrated_incident_is_unknown(project):
    project.contract["evidence"] = ["status_page"]
    feed = atom("a", START, ("Jun 2, 00:00 UTC", "Investigating"))
    import_feed(project, feed.replace("<entry>", "<updated>2026-07-01T00:00:00Z</updated><entry>"))
    assert project.statement("2026-06")["unknown_seconds"] == 30 * 86400


def test_a_status_feed_with_no_entries_is_read_and_covers_nothing(project):
    read = import_feed(project, "<rss><channel><title>Acme Service Health</title></channel></rss>")
    assert (read["incidents"], read["covers"]) == (0, None)


@pytest.mark.parametrize(("offset", "utc"), [("+08:00", "02:00"), ("-08:00", "18:00")])
def test_an_entrys_date_shows_which_pst_is_meant(project, offset, utc):
    import_feed(project, atom("a", f"2026-01-05T10:00{offset}", ("Jan 5, 10:00 PST", "Resolved")))
    assert project.json("status", "list", "acme")[0]["end"] == f"2026-01-05T{utc}:00Z"

import json

import pytest

from testbed.project import real_feed


@pytest.fixture(autouse=True)
def measured_by_the_status_page(project):
    project.set_clock("2026-08-10T12:00:00Z")
    project.contract["evidence"] = ["status_page"]


def incident(id, start, end, **fields):
    updates = [{"status": "investigating", "body": "Looking.", "display_at": start}]
    posted = {"id": id, "name": f"Incident {id}", "impact": "major", "created_at": start}
    return posted | {"resolved_at": end, "updated_at": end, "incident_updates": updates} | fields


def import_incidents(project, *incidents):
    path = project.write("incidents.json", json.dumps({"page": {}, "incidents": incidents}))
    return project.json("status", "import", path, "--vendor", "acme")


@pytest.mark.parametrize(
    ("name", "minutes"),
    [
        ("github-incidents-2026-08.json", {"2026-05": 101.0, "2026-06": 3237.9, "2026-07": 2575.9}),
        (
            "github-incidents-2023-h1.json",
            {"2023-01": 2054.7, "2023-02": 2139.3, "2023-03": 1745.7}
            | {"2023-04": 849.5, "2023-05": 2058.7, "2023-06": 674.1},
        ),
    ],
)
def test_githubs_own_history_gives_statements_and_claims(project, name, minutes):
    project.vendor["status_page"] = {"impacts": ["none", "minor", "major", "critical"]}
    project.json("status", "import", real_feed(f"statuspage-json/{name}"), "--vendor", "acme")
    assert [claim["window"] for claim in project.json("claims", "prepare")] == list(minutes)
    for month, expected in minutes.items():
        assert round(project.statement(month)["downtime_seconds"] / 60, 1) == expected
        assert (
            f"({expected} minutes)"
            in project.json("claims", "show", f"acme-uptime-{month}")["letter"]
        )


def test_only_the_chosen_impacts_and_components_count(project):
    actions = [{"id": "c1", "name": "Actions"}]
    import_incidents(
        project,
        incident("a", "2026-06-01T00:00:00Z", "2026-06-01T00:01:00Z", components=actions),
        incident("b", "2026-06-02T00:00:00Z", "2026-06-02T00:02:00Z"),
        incident("c", "2026-06-03T00:00:00Z", "2026-06-03T00:04:00Z", impact="minor"),
    )
    assert project.statement("2026-06")["downtime_seconds"] == 180
    project.vendor["status_page"] = {"components": "actions"}
    assert project.statement("2026-06")["downtime_seconds"] == 60


def test_an_open_incident_is_down_until_its_last_update_and_holds_the_claim(project):
    still_open = incident("a", "2026-07-01T00:00:00Z", None)
    still_open["incident_updates"].append(
        {"status": "identified", "display_at": "2026-07-01T02:00Z"}
    )
    import_incidents(
        project, still_open, incident("b", "2026-07-31T00:00:00Z", "2026-07-31T00:00:00Z")
    )
    statement = project.statement("2026-07")
    assert (statement["downtime_seconds"], statement["unknown_seconds"]) == (7200, 742 * 3600)
    assert "an incident is still open" in project.json("claims", "prepare")[0]["waits_because"]


def test_the_vendors_latest_version_counts_whichever_file_comes_first(project):
    import_incidents(project, incident("a", "2026-06-01T00:00:00Z", "2026-06-01T01:00:00Z"))
    assert import_incidents(project, incident("a", "2026-06-01T00:00:00Z", None))["added"] == 1
    assert project.statement("2026-06")["downtime_seconds"] == 3600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"incidents": [{"id": "a"', "line 1: not JSON"),
        ('{"hello": 1}', "not a Statuspage feed"),
        (json.dumps({"incidents": [incident("a", "yesterday", None)]}), "incidents.0.created_at"),
    ],
)
def test_a_bad_feed_is_refused(project, text, message):
    path = project.write("feed.json", text)
    assert message in project.refusal("status", "import", path, "--vendor", "acme")

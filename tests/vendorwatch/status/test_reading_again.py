"""The same page, read after an upgrade or under the vendor's new name."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from testbed.status_pages import StatusPage, aws_event, import_feed, incident, statuspage
from vendorwatch.ledger.schema import incidents
from vendorwatch.status import polling
from vendorwatch.status.formats import parse_feed
from vendorwatch.status.history import store_feed
from vendorwatch.status.incidents import Incident
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import from_iso

EVENT = aws_event([("2026-06-02T00:00Z", 3), ("2026-06-02T01:00Z", 0)], machines=1)
PLAIN = incident("a", "2026-06-01T00:00:00Z", "2026-06-01T01:00:00Z")


def without_phases(content, place):
    feed = parse_feed(content, place)
    return replace(feed, incidents=[replace(each, phases=()) for each in feed.incidents])


@pytest.fixture
def page(project):
    project.set_clock("2026-06-10T00:00:00Z")
    project.contract["evidence"] = ["status_page"]
    with StatusPage() as server:
        server.files["/feed.json"] = EVENT
        project.vendor["status_page"] = {"url": f"{server.url}feed.json", "components": "machines"}
        yield server


def downtime(project):
    return project.statement("2026-06")["downtime_seconds"]


def edits(project, vendor="acme"):
    return [each["edits"] for each in project.json("status", "list", vendor)]


def test_an_incident_with_no_phases_keeps_its_json_and_its_hash(project):
    import_feed(project, statuspage(PLAIN))
    [row] = project.open().ledger.rows(select(incidents))
    assert row.digest == "7800df5fd967ae6fa53c6596eb0648914f57a06c963b347b6ab503142bd9beea"
    assert digest([Incident.from_json(row.body).to_json(), row.revised_at]) == row.digest


def test_an_unchanged_page_is_read_again_once_after_an_upgrade(project, page):
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.setattr(polling, "parse_feed", without_phases)
        earlier_release.setattr(polling, "READERS_VERSION", 1)
        project.json("status", "sync")
    assert downtime(project) == 3600
    page.requests.clear()
    for day in (11, 12):
        project.set_clock(f"2026-06-{day}T00:00:00Z")
        assert project.json("status", "sync")[0]["added"] == 0
    assert [bool(each.headers["If-None-Match"]) for each in page.requests] == [False, True]
    assert (downtime(project), edits(project)) == (0, [[]])


def test_a_file_imported_after_an_upgrade_mends_what_a_later_poll_stored(project, page):
    ledger, now = project.open().ledger, from_iso("2026-06-09T00:00Z")
    store_feed(ledger, "acme", replace(without_phases(EVENT.encode(), ""), made_at=now), now)
    assert [import_feed(project, EVENT)["added"] for _ in range(2)] == [0, 0]
    assert (downtime(project), edits(project)) == (0, [[]])
    assert len(ledger.rows(select(incidents))) == 2


@pytest.mark.usefixtures("either_database")
def test_a_renamed_vendor_keeps_its_history_and_its_place_in_the_polling(project, page):
    project.vendor["status_page"]["impacts"] = "minor"
    project.json("status", "sync")
    project.json("status", "override", "acme", "e", "cause", "capacity", "--reason", "Told so.")
    project.config["vendors"] = {"nimbus": project.vendor | {"was": "acme"}}
    project.set_clock("2026-06-11T00:00:00Z")
    page.requests.clear()
    assert project.json("status", "sync")[0]["added"] == 0
    assert [bool(each.headers["If-None-Match"]) for each in page.requests] == [True]
    saved = project.write("feed", EVENT)
    assert project.json("status", "import", saved, "--vendor", "nimbus")["added"] == 0
    assert (downtime(project), edits(project, "nimbus")) == (3600, [[]])
    assert project.json("audit", "nimbus")["judgements"]["e"]["cause"]["answer"] == "capacity"
    assert project.json("audit", "nimbus")["covered"] == [
        ["2026-06-02T00:00:00Z", "2026-06-11T00:00:00Z"]
    ]

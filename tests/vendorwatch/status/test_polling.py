import json

import dagster as dg
import pytest

from assets import names
from dagster_project.build import build_definitions
from testbed.status_pages import StatusPage, atom, incident, statuspage
from testbed.web import WebServer
from vendorwatch.status.polling import is_due

pytestmark = pytest.mark.slow

FEED = "/api/v2/incidents.json"
FIRST = incident("a", "2026-06-01T00:00:00Z", "2026-06-01T01:00:00Z")
SECOND = incident("b", "2026-06-09T00:00:00Z", "2026-06-09T01:00:00Z")
ATOM = atom("a", "2026-06-01T01:00:00Z", ("Jun 1, 01:00 UTC", "Resolved"))


@pytest.fixture
def page(project):
    project.set_clock("2026-06-10T00:00:00Z")
    with StatusPage() as server:
        project.vendor["status_page"] = {"url": server.url}
        yield server


def sync(project, code=0):
    [poll] = project.json("status", "sync", code=code)
    return poll


def covered(project):
    return project.json("audit", "acme")["covered"]


@pytest.mark.parametrize(
    ("path", "content", "format"),
    [
        (FEED, statuspage(FIRST), "Statuspage"),
        ("/index.json", '{"data": {"type": "status_page"}}', "Better Stack"),
        ("/incidents.json", "[]", "Google Cloud"),
        ("/history.atom", ATOM, "Statuspage"),
        ("/summary.json", '{"page": {"status": "UP"}}', "Instatus"),
        ("/odd/place", ATOM, "Statuspage"),
    ],
)
def test_the_feed_is_found_from_the_pages_address(project, page, path, content, format):
    page.files["/"] = '<html><link rel="alternate" type="application/atom+xml" href="odd/place">'
    page.files[path] = content
    poll = sync(project)
    assert (poll["format"], poll["feeds"]) == (format, [page.url + path[1:]])


def test_a_page_cannot_send_us_to_another_host(project, page):
    with WebServer() as other:
        page.files["/"] = f'<html><link type="application/atom+xml" href="{other.url}">'
        assert "found no feed" in sync(project, code=1)["problem"]
    assert other.requests == []


@pytest.mark.usefixtures("either_database")
def test_polls_accumulate_and_a_gap_between_them_stays_unknown(project, page):
    work = incident("w", "2026-06-02T00:00Z", None, scheduled_for="2026-06-30T00:00Z")
    page.files["/api/v2/scheduled-maintenances.json"] = json.dumps(
        {"scheduled_maintenances": [work]}
    )
    page.files[FEED] = statuspage(FIRST)
    assert sync(project)["added"] == 2
    project.set_clock("2026-06-11T00:00:00Z")
    page.requests.clear()
    assert sync(project)["added"] == 0
    assert [bool(each.headers["If-None-Match"]) for each in page.requests] == [True, True]
    project.set_clock("2026-06-21T00:00:00Z")
    page.files[FEED] = statuspage(incident("c", "2026-06-20T00:00:00Z", "2026-06-20T01:00:00Z"))
    sync(project)
    assert [each["id"] for each in project.json("status", "list", "acme")] == ["a", "c", "w"]
    assert covered(project) == [
        ["2026-06-01T00:00:00Z", "2026-06-11T00:00:00Z"],
        ["2026-06-20T00:00:00Z", "2026-06-21T00:00:00Z"],
    ]


def test_a_page_that_asks_us_to_wait_is_left_alone(project, page):
    page.status, page.headers = 429, {"Retry-After": 7200}
    assert "HTTP 429" in sync(project, code=1)["problem"]
    project.set_clock("2026-06-10T01:59:00Z")
    assert "asked us to wait" in sync(project, code=1)["problem"]
    assert (len(page.requests), is_due(project.open(), "acme")) == (1, False)
    project.set_clock("2026-06-10T02:00:00Z")
    assert is_due(project.open(), "acme")


@pytest.mark.parametrize(
    ("content", "headers", "problem"),
    [
        ("<html>Bad gateway</html>", {}, "a web page"),
        (statuspage(SECOND), {"Content-Length": 10**9}, "larger than the limit"),
        (statuspage(SECOND), {"Content-Length": 10**4}, "no complete answer"),
    ],
)
def test_a_bad_answer_stores_nothing_and_vouches_for_no_time(
    project, page, content, headers, problem
):
    page.files[FEED] = statuspage(FIRST)
    sync(project)
    project.set_clock("2026-06-11T00:00:00Z")
    page.files[FEED], page.headers = content, headers
    assert problem in sync(project, code=1)["problem"]
    assert len(project.json("status", "list", "acme")) == 1
    assert covered(project) == [["2026-06-01T00:00:00Z", "2026-06-10T00:00:00Z"]]


def test_a_private_pages_key_is_sent_and_never_stored(project, page):
    project.vendor["status_page"]["url"] += "?api_key=hunter2hunter2"
    page.files[FEED] = statuspage(FIRST)
    assert "hunter2" not in json.dumps(sync(project))
    assert all("hunter2" in each.path for each in page.requests)
    stored = (
        path.read_bytes()
        for path in (project.folder / ".vendorwatch").glob("ledger.db*")
        if path.is_file()
    )
    assert b"hunter2" not in b"".join(stored)


def test_a_preset_gives_way_to_the_keys_beside_it(project, page):
    project.vendor["status_page"]["preset"] = "gke"
    settings = project.open().config.vendor("acme").status_page
    assert settings.url.get_secret_value() == page.url
    assert settings.components == ("Google Kubernetes Engine",)
    project.vendor["status_page"]["preset"] = "e2c"
    assert "e2b" in project.refusal("audit", "acme")


def test_the_assets_poll_only_when_due_and_audit_what_came(project, page):
    page.files[FEED] = statuspage(FIRST, SECOND)
    definitions = build_definitions(project.open())
    schedule = definitions.resolve_schedule_def(f"{names.STATUS}_schedule")

    def due():
        with dg.build_schedule_context(instance, resources=definitions.resources) as context:
            runs = schedule.evaluate_tick(context).run_requests
        return [key.path[-1] for run in runs for key in run.asset_selection]

    with dg.instance_for_test() as instance:
        assert due() == ["status_page", "audit"]
        result = definitions.resolve_job_def(names.STATUS).execute_in_process(instance=instance)
        assert due() == []
        project.set_clock("2026-06-10T01:00:00Z")
        assert due() == ["status_page"]
    audit = result.get_asset_materialization_events()[-1].materialization.metadata
    assert audit["incidents"].value == 2
    assert all(check.passed for check in result.get_asset_check_evaluations())


def test_an_empty_list_of_open_incidents_vouches_for_no_time(project, page):
    project.vendor["status_page"] = {"url": page.url + "api/v2/unresolved.json"}
    page.files["/api/v2/unresolved.json"] = statuspage()
    sync(project)
    project.set_clock("2026-06-11T00:00:00Z")
    sync(project)
    audit = project.json("audit", "acme")
    assert (audit["covered"], audit["red_flags"]) == ([], [])

"""Instatus' Atom and RSS."""

from pathlib import Path

import pytest

from testbed.status_pages import atom, import_feed
from vendorwatch.status.formats import parse_feed
from vendorwatch.util.instants import iso

MAINTENANCE, COMPONENTS = (
    (Path(__file__).parent / "cases" / name).read_text()
    for name in ("instatus-maintenance.atom", "instatus-components.rss")
)


def test_maintenance_has_its_length_and_its_announcement(project):
    import_feed(project, MAINTENANCE)
    [work] = (each for each in project.json("status", "list", "acme") if each["maintenance"])
    assert (work["start"], work["end"], work["announced"]) == (
        *("2026-06-19T06:00:00Z", "2026-06-19T07:00:00Z", "2026-06-08T07:00:00Z"),
    )


@pytest.mark.parametrize(("notice", "seconds"), [("10d", 0), ("11d", 3000)])
def test_an_outage_in_maintenance_is_excluded_given_notice(project, notice, seconds):
    project.contract["maintenance"] = {"notice": notice}
    import_feed(project, MAINTENANCE)
    project.import_outages(("2026-06-19T06:05Z", "2026-06-19T06:55Z"))
    assert project.statement("2026-06")["downtime_seconds"] == seconds


@pytest.mark.parametrize(
    ("duration", "last_update", "end"),
    [
        ("1 hour and 30 minutes", "Jun 8, 07:00:00", "2026-06-19T07:30:00Z"),
        ("30 minutes", "Jun 19, 06:45:00", "2026-06-19T06:45:00Z"),
        ("", "Jun 19, 06:00:00", None),
        ("", "Jun 8, 07:00:00", "2026-06-19T06:00:00Z"),
    ],
)
def test_maintenance_that_is_not_completed_has_its_planned_length(duration, last_update, end):
    heading = f"<strong>Type:</strong> Maintenance<p><strong>Duration:</strong> {duration}</p>"
    feed = atom("a", "2026-06-19T06:00Z", (f"{last_update} GMT+0", "Identified"), heading=heading)
    [work] = parse_feed(feed.encode(), "feed").incidents
    assert (iso(work.start), work.end and iso(work.end)) == ("2026-06-19T06:00:00Z", end)


@pytest.mark.parametrize(("component", "minutes"), [("Sandboxes", 90), ("Builds", 60), ("Web", 0)])
def test_the_rss_keeps_the_components(project, component, minutes):
    project.contract["evidence"] = ["status_page"]
    project.vendor["status_page"] = {"components": component, "impacts": "unrated"}
    import_feed(project, COMPONENTS)
    assert project.statement("2026-06")["downtime_seconds"] == minutes * 60


def test_no_update_is_lost_to_an_odd_space_in_its_markup():
    odd = MAINTENANCE.replace("<br />", "<br\N{NO-BREAK SPACE}/>", 1)
    assert parse_feed(odd.encode(), "feed") == parse_feed(MAINTENANCE.encode(), "feed")

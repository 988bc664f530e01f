from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "samples" / "upptime-summary.json"
IMPORT = "import", SAMPLE, "--vendor", "acme", "--series", "api"


@pytest.mark.parametrize(
    ("monitor", "month", "minutes"),
    [
        ("Map tiles", "2026-06", 90 + 1440 + 25),
        ("tiles", "2026-05", 7),
        ("https://routes.wrenmaps.example/", "2026-06", 12),
    ],
)
def test_a_site_is_down_for_each_days_minutes(project, monitor, month, minutes):
    project.set_clock("2026-07-02T00:00Z")
    project.json(*IMPORT, "--monitor", monitor)
    assert project.statement(month)["downtime_seconds"] == minutes * 60


def test_one_of_several_sites_must_be_chosen(project):
    assert "it has 'Map tiles', 'Route planner'" in project.refusal(*IMPORT)


def test_a_day_to_come_is_refused(project):
    project.set_clock("2026-06-11T12:00Z")
    assert "2026-06-12 is in the future" in project.refusal(*IMPORT, "--monitor", "tiles")

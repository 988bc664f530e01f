import pytest


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("start,end\n2026-06-01T08:00Z,2026-06-01T09:00Z\n2016-06-13T08:00Z,2016-06-17T08:00Z", 3),
        ("start,duration\n2026-06-01T08:00Z,96h", 2),
        ("start,end\n2026-06-01T08:00Z,2026-06-02T08:00Z\n2026-06-02T08:00Z,2026-06-05T08:00Z", 3),
        ("time,event\n2026-06-01T07:00Z,up\n2026-06-01T08:00Z,down\n2026-06-05T08:00Z,up", 3),
        ("time,status\n" + "\n".join(f"{1780300800 + n * 300},down" for n in range(1152)), 2),
    ],
    ids=["outages", "durations", "in two rows", "changes", "checks"],
)
def test_an_outage_of_over_three_days_is_warned_of(project, text, line):
    warnings = project.import_text(text + "\n", "--dry-run")["warnings"]
    assert any(each.startswith(f"The outage at line {line} lasts 4.0 days") for each in warnings)


def test_a_mistyped_year_is_named_once(project):
    [warning] = project.import_outages(("2016-06-13T08:00Z", "2026-06-13T09:00Z"))["warnings"]
    assert "lasts 3,652.0 days, from 2016-06-13 08:00:00 UTC" in warning


def test_three_days_are_not_too_long(project):
    assert project.import_outages(("2026-06-10T08:00Z", "2026-06-13T08:00Z"))["warnings"] == []

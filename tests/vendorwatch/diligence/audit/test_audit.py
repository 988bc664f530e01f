import pytest

from testbed.status_pages import import_feed, incident, statuspage

CERTIFICATE = "The root cause was an expired certificate."
THOROUGH = (
    "The outage was triggered by a deployment. It exposed a latent bug in the scheduler. "
    "To prevent a recurrence, we are adding a canary stage. Owner: the Runtime team."
)


@pytest.fixture(autouse=True)
def at_the_years_end(project):
    project.set_clock("2026-12-31T00:00:00Z")


def told(*texts):
    return statuspage(
        *(
            incident(f"i{n}", f"2026-06-0{n}T00:00:00Z", f"2026-06-0{n}T01:00:00Z", text)
            for n, text in enumerate(texts, 1)
        )
    )


def flags(project):
    return {flag["kind"]: flag for flag in project.json("audit", "acme")["red_flags"]}


def test_the_figures(project):
    project.vendor["status_page"] = {"layers": {"compute": "Pod*"}}
    pods, api = ([{"id": name, "name": name}] for name in ("Pods (EU)", "Public API"))
    import_feed(
        project,
        statuspage(
            incident("before", "2026-04-30T23:00:00Z", "2026-05-01T00:10:00Z"),
            incident("a", "2026-05-31T23:00:00Z", "2026-06-01T02:00:00Z", components=pods),
            incident("b", "2026-06-01T01:30:00Z", "2026-06-01T02:30:00Z", components=api),
            incident("last", "2026-06-30T12:00:00Z", None, impact="none"),
        ),
    )
    audit = project.json("audit", "acme", "--from", "2026-05-01", "--to", "2026-06-30")
    assert (audit["incidents"], audit["open_incidents"]) == (3, 1)
    assert audit["incident_minutes"] == {"2026-05": 70, "2026-06": 150}
    assert audit["duration"]["median_minutes"] == 120
    assert audit["layers"] == {"compute": 1, "control_plane": 1, "unmapped": 1}
    assert audit["listed_apart"] == {
        "compute": ["Pods (EU)"],
        "control_plane": ["Public API"],
        "data": [],
    }
    assert (audit["longest_silence"]["minutes"], audit["longest_silence"]["incident"]) == (180, "a")
    assert [flag["kind"] for flag in audit["red_flags"]] == ["long_silence"]


def test_a_quiet_year_is_a_flag_only_if_the_history_covers_it(project):
    long_ago = incident("a", "2024-01-01T00:00:00Z", "2024-01-01T01:00:00Z")
    import_feed(project, statuspage(long_ago))
    assert (flags(project), project.json("audit", "acme")["incident_minutes"]) == ({}, {})
    import_feed(project, statuspage(long_ago, made_at="2026-12-30T00:00:00Z"))
    assert list(flags(project)) == ["no_incidents"]


def test_a_page_that_never_posted_anything_is_a_flag(project):
    import_feed(project, statuspage())
    assert list(flags(project)) == ["no_incidents"]


def test_reports_that_give_only_the_fix(project):
    import_feed(project, told("We rolled back.", "A fix has been implemented.", CERTIFICATE))
    assert flags(project)["fix_only_reports"]["incidents"] == ["i1", "i2"]
    assert project.json("audit", "acme")["root_cause_percent"] == "33.333333"


def test_a_promised_report_is_none_and_a_thorough_one_is_quoted(project):
    import_feed(project, told("A root cause analysis will be shared.", THOROUGH))
    promised, thorough = project.json("audit", "acme")["judgements"].values()
    assert [each["answer"] for each in promised.values()] == ["none", "no", "no", "no", "no"]
    assert [each["answer"] for each in thorough.values()] == ["change", "no", "yes", "yes", "yes"]
    assert thorough["owners"]["quote"] == "Owner: the Runtime team."


@pytest.mark.usefixtures("either_database")
def test_a_recurring_cause_is_quoted_and_can_be_overruled(project):
    import_feed(project, told(*[CERTIFICATE] * 3))
    assert flags(project)["recurring_cause"]["quotes"] == [CERTIFICATE]
    overrule = "status", "override", "acme", "i2", "cause"
    assert "one of" in project.refusal(*overrule, "gremlins", "--reason", "why not")
    project.json(*overrule, "provider", "--reason", "It was the CA's.", "--by", "Sam")
    assert flags(project) == {}
    said = project.json("audit", "acme")["judgements"]["i2"]["cause"]
    assert said == {"answer": "provider", "quote": "It was the CA's.", "by": "Sam"}


def test_the_page_and_the_plot_show_the_vendors_text_as_text(project):
    import_feed(project, told(*["This was caused by a [bold]bug\x1b[2J."] * 3))
    shown = project.call("audit", "acme", "--quotes", "--plot", "audit.png").out
    assert "[bold]bug" in shown
    assert "\x1b" not in shown
    assert (project.folder / "audit.png").read_bytes().startswith(b"\x89PNG")

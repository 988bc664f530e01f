import pytest

from testbed.status_pages import atom, import_feed, incident, statuspage

OLD = incident("old", "2026-05-01T00:00:00Z", "2026-05-01T00:10:00Z")
LONG = incident("a", "2026-06-01T00:00:00Z", "2026-06-01T03:00:00Z")
SHORT = incident("a", "2026-06-01T00:00:00Z", "2026-06-01T01:00:00Z", impact="minor")


def day(number, *incidents):
    return statuspage(*incidents, made_at=f"2026-06-{number}T00:00:00Z")


def listed(project):
    return {each["id"]: each for each in project.json("status", "list", "acme")}


@pytest.mark.usefixtures("either_database")
@pytest.mark.parametrize("order", [1, -1])
def test_a_shortened_incident_is_shown_as_such_whichever_file_comes_first(project, order):
    for feed in [day(10, LONG), day(11, SHORT), day(11, SHORT)][::order]:
        import_feed(project, feed)
    assert [(edit["kind"], edit["detail"]) for edit in listed(project)["a"]["edits"]] == [
        ("shortened", "from 3 h to 1 h"),
        ("downgraded", "from major to minor"),
    ]


def test_an_edit_can_be_undone(project):
    for feed in (day(10, LONG), day(11, SHORT), day(12, LONG), day(11, SHORT)):
        import_feed(project, feed)
    assert listed(project)["a"]["impact"] == "major"


def test_a_deleted_incident_still_counts_and_one_that_scrolls_off_is_not_deleted(project):
    project.contract["evidence"] = ["status_page"]
    oldest = incident("oldest", "2026-04-01T00:00:00Z", "2026-04-01T00:10:00Z")
    import_feed(project, day(10, LONG, OLD, oldest))
    assert [import_feed(project, day(11, OLD))["added"] for _ in range(2)] == [1, 0]
    assert [id for id, each in listed(project).items() if each["deleted"]] == ["a"]
    assert project.statement("2026-06")["downtime_seconds"] == 3 * 3600


def test_an_older_file_deletes_nothing(project):
    import_feed(project, day(10, LONG, OLD))
    import_feed(project, statuspage(OLD))
    assert not listed(project)["a"]["deleted"]


def test_a_thinner_feed_completes_a_fuller_one_and_never_replaces_it(project):
    import_feed(project, statuspage(incident("a", "2026-06-01T00:00:30Z", None)))
    log = [("Jun 1, 01:00 UTC", "Resolved"), ("Jun 1, 00:00 UTC", "Investigating")]
    import_feed(project, atom("a", "2026-06-01T01:00:00Z", *log))
    merged = listed(project)["a"]
    assert (merged["impact"], merged["start"], merged["end"], merged["edits"]) == (
        *("major", "2026-06-01T00:00:30Z", "2026-06-01T01:00:00Z", []),
    )


def test_a_renamed_component_is_followed_by_its_id(project):
    project.vendor["status_page"] = {"components": "Sandboxes"}
    before, after = ([{"id": "c", "name": name}] for name in ("VMs", "Sandboxes"))
    import_feed(project, statuspage(LONG | {"components": after}, OLD | {"components": before}))
    assert project.json("audit", "acme", "--from", "2026-01-01")["incidents"] == 2


def test_our_outages_are_set_beside_the_vendors_account(project):
    planned = {"scheduled_for": "2026-06-03T00:00Z", "scheduled_until": "2026-06-03T01:00Z"}
    late = incident("late", "2026-06-01T00:25:00Z", "2026-06-01T00:50:00Z")
    import_feed(project, day(10, OLD, late, incident("work", "2026-05-20T00:00Z", None, **planned)))
    project.import_outages(
        *((f"2026-06-{on}T00:00Z", f"2026-06-{on}T01:00Z") for on in ("01", "02", "03", "20")),
        ("2026-06-04T00:00Z", "2026-06-04T00:01Z"),
    )
    compared = project.json("status", "compare", "acme", "--from", "2026-06", "--to", "2026-06")
    assert [
        (c["verdict"], c["unreported_seconds"], c["posted_after_seconds"]) for c in compared
    ] == [
        ("posted", 35 * 60, 25 * 60),
        ("never_posted", 3600, None),
        ("maintenance", 0, None),
        ("unknown", 0, None),
    ]


def test_an_outage_of_a_proxy_is_the_vendors_only_if_a_contract_cites_it(project):
    import_feed(project, day(10, OLD))
    tunnel = {"kind": "tunnel", "proxy": "http://127.0.0.1:9", "target": "127.0.0.1:9"}
    project.vendor["probes"] = {"proxy": tunnel | {"was": "egress"}}
    project.observe("2026-06-02T00:00:00Z", ".xxxxx.", series="proxy")
    compare = "status", "compare", "acme", "--from", "2026-06", "--to", "2026-06"
    assert project.json(*compare) == []
    project.contract["evidence"] = "egress"
    [seen] = project.json(*compare)
    assert (seen["verdict"], seen["series"]) == ("never_posted", ["proxy"])

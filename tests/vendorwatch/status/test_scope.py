"""A contract's own components, and the incidents that its letter cites."""

from testbed.status_pages import aws_event, import_feed

EVENT = aws_event([("2026-06-02T00:00Z", 3), ("2026-06-02T01:00Z", 0)], machines=1)


def test_a_contracts_unknown_component_gets_a_hint(project):
    project.contract["components"] = "machnes"
    said = project.call("status", "import", project.write("feed", EVENT), "--vendor", "acme").err
    assert "contracts.uptime.components: unknown component 'machnes'" in said


def test_a_letter_cites_an_incident_that_was_worse_for_other_components(project):
    project.set_clock("2026-07-02T00:00:00Z")
    project.contract["components"] = "machines"
    import_feed(project, EVENT)
    project.import_outages(("2026-06-02T00:00Z", "2026-06-02T01:00Z"))
    project.call("run")
    project.json("claims", "export", project.claim()["id"], "bundle")
    assert (project.folder / "bundle" / "cited_incidents.jsonl").read_text().count("\n") == 1

def test_the_budget_alerts_once_at_each_stage(project, slack):
    project.set_clock("2026-06-20T12:00:00Z")
    for end in ("00:20", "00:22", "00:23", "00:40", "00:44", "00:50", "08:00"):
        project.import_outages(("2026-06-10T00:00Z", f"2026-06-10T{end}Z"))
        project.json("claims", "prepare")
    assert [title for title in slack.titles if title.startswith("acme")] == [
        "acme uptime: the budget for 2026-06 is half spent",
        "acme uptime: the budget for 2026-06 is nearly spent",
        "acme uptime: SLA breached in 2026-06",
        "acme uptime: SLA breached in 2026-06",
    ]
    first, deeper = project.alerts("breach")
    assert "Credit: 1,200.00 USD (10% of the fee). Deadline: 2026-08-31." in first["detail"]
    assert "3,000.00 USD" in deeper["detail"]


def test_an_objective_alerts_and_makes_no_claim(project):
    del project.contract["credits"]
    project.import_outages(("2026-06-10T00:00Z", "2026-06-10T08:00Z"))
    assert project.json("claims", "prepare") == []
    assert "objective" in project.alerts("breach")[0]["detail"]


def test_the_digest_goes_out_once_a_day(project, slack):
    project.set_clock("2026-06-11T09:00:00Z")
    project.observe("2026-06-10T08:00Z", "..xx..")
    for _ in range(2):
        project.call("digest")
    assert slack.titles == ["Vendor digest for 2026-06-10"]
    assert "acme: 6 checks, failures in api (2)." in slack.posts[0]["text"]
    assert "41 min 12 s of budget left" in slack.posts[0]["text"]


def test_the_digest_does_not_call_a_blind_vendor_healthy(project, api, slack):
    project.set_clock("2026-06-11T09:00:00Z")
    project.observe("2026-06-10T08:00Z", "????")
    project.call("digest")
    assert "acme: 4 checks, no verdict in api (4)." in slack.posts[0]["text"]
    assert "Nothing to do" not in slack.posts[0]["text"]


def test_an_objectives_breach_that_vanishes_is_told(project):
    del project.contract["credits"]
    project.import_outages(("2026-06-10T00:00Z", "2026-06-10T08:00Z"))
    project.json("claims", "prepare")
    project.contract["exclusions"] = [{"start": "2026-06-10T00:00Z", "end": "2026-06-10T08:00Z"}]
    project.json("claims", "prepare")
    assert project.alerts("breach")[1]["title"] == "acme uptime: the breach in 2026-06 is gone"

"""Claims that must not leave by themselves, though nothing in their statement is amiss."""

import pytest

from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.claims.filing import file_due_claims

ID = "acme-uptime-2026-06"
DEEPER = ("2026-06-20T00:00Z", "2026-06-20T08:00Z")


@pytest.fixture
def claims_at(project):
    def claims_at(time):
        project.set_clock(time)
        project.json("claims", "prepare")
        deployment = project.open()
        file_due_claims(deployment)
        deliver_alerts(deployment)
        return {claim["id"]: claim for claim in project.json("claims", "list")}

    return claims_at


@pytest.mark.parametrize(
    ("edit", "twin"),
    [
        (lambda p: p.contract.update(window="quarter"), "acme-uptime-2026-Q2"),
        (lambda p: p.vendor.update(contracts={"sla": p.contract}), "acme-sla-2026-06"),
    ],
)
def test_a_config_edit_does_not_claim_an_outage_twice(
    project, june_breach, mail, claims_at, edit, twin
):
    project.set_clock("2026-06-21T00:00Z")
    project.import_outages(DEEPER)
    claims_at("2026-06-21T00:00Z")
    project.json("claims", "file", ID)
    edit(project)
    claims_at("2026-06-22T00:00Z")
    assert f"{ID} already asked" in claims_at("2026-08-30T00:00Z")[twin]["waits_because"][-1]
    assert len(mail.messages) == 1


def test_moving_the_contracts_start_back_needs_approval(project, mail, claims_at):
    project.contract["starts"] = "2026-07-01"
    claims_at("2026-05-01T00:00Z")
    project.set_clock("2026-07-02T00:00Z")
    project.import_outages(DEEPER)
    project.contract["starts"] = "2026-01-01"
    assert "moved the start" in claims_at("2026-08-30T00:00Z")[ID]["waits_because"][0]


def test_adding_a_channel_is_announced_and_starts_the_review(project, june_breach, mail, pass_at):
    filing = project.contract.pop("filing")
    pass_at("2026-07-01T00:00Z")
    project.contract["filing"] = filing
    assert pass_at("2026-07-20T00:00Z") == "draft"
    assert project.alerts("claim_changed")[0]["title"] == f"Claim {ID} now files itself"
    assert pass_at("2026-07-23T00:00Z") == "filed"


def test_a_claim_that_leaves_at_once_promises_no_review(project, june_breach, mail, pass_at):
    assert pass_at("2026-08-30T00:00Z") == "filed"
    assert "being filed now" in project.alerts("claim_ready")[0]["action"]


def test_a_claim_that_a_blip_revives_waits_for_approval(project, june_breach, mail, pass_at):
    project.contract["deadline"] = {"days_after_incident": 2}
    assert pass_at("2026-06-20T00:00Z") == "expired"
    project.import_outages(("2026-06-19T23:00:00Z", "2026-06-19T23:00:30Z"))
    assert pass_at("2026-06-20T00:01Z") == "draft"
    assert mail.messages == []


def test_withdrawing_a_small_claim_does_not_forfeit_a_larger_one(
    project, june_breach, mail, pass_at
):
    pass_at("2026-06-11T00:00Z")
    project.json("claims", "withdraw", ID)
    assert pass_at("2026-06-21T00:00Z") == "withdrawn"
    project.import_outages(DEEPER)
    assert pass_at("2026-08-30T00:00Z") == "draft"
    assert project.claim()["amount"] == "3000.00"


def test_an_uncertain_claim_is_still_reminded_of(project, june_breach, mail, pass_at):
    pass_at("2026-07-01T00:00Z")
    mail.faults += ["drop", "421 Closing"]
    assert pass_at("2026-07-05T00:00Z") == "uncertain"
    project.json("claims", "file", ID, "--again", code=1)
    assert "then file it again" in project.alerts("filing_problem")[-1]["action"]
    pass_at("2026-08-30T00:00Z")
    assert "may not have arrived" in project.alerts("deadline")[0]["action"]
    assert "may not have arrived" in project.json("claims", "show", ID)["next_step"]
    assert f"UID:{ID}@" in project.call("claims", "calendar").out


@pytest.mark.parametrize("given", [{}, {"Resources": []}], ids=["absent", "empty"])
def test_a_claim_waits_for_a_detail_that_the_vendor_demands(
    project, june_breach, mail, pass_at, given
):
    project.contract.update(requires="Resources", details=given)
    assert pass_at("2026-08-30T00:00Z") == "draft"
    assert "`details` lacks Resources" in project.alerts("claim_ready")[0]["action"]
    project.contract["details"] = {"resources": "i-0abc"}
    assert pass_at("2026-08-30T01:00Z") == "filed"


def test_a_look_from_another_deployment_does_not_restart_the_review(
    project, june_breach, mail, pass_at, monkeypatch
):
    project.config["filing_deployment"] = "production"
    monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "production")
    pass_at("2026-07-01T00:00Z")
    monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "laptop")
    project.json("claims", "show", ID)
    monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "production")
    assert pass_at("2026-07-04T00:00Z") == "filed"
    assert project.alerts("claim_changed") == []

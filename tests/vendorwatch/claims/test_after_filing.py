"""A window that gets worse after its claim was denied, retracted, or filed with no figure."""

import pytest

from testbed.helpdesks import Webhook, Zendesk

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("june_breach")]

ID = "acme-uptime-2026-06"
SUPPLEMENT = f"{ID}-supplement-1"


def file_early(project):
    project.json("claims", "prepare")
    project.json("claims", "file", ID)


def worsen(project):
    project.set_clock("2026-06-21T00:00Z")
    project.import_outages(("2026-06-20T00:00Z", "2026-06-20T08:00Z"))
    project.json("claims", "prepare")


def test_a_denial_does_not_forfeit_what_later_outages_earn(project, mail):
    file_early(project)
    project.json("claims", "settle", ID, "--amount", "0")
    worsen(project)
    _, more = project.json("claims", "list")
    assert (more["id"], more["amount"]) == (SUPPLEMENT, "1800.00")
    assert more["waits_because"] == [f"{ID} was denied"]
    project.json("claims", "export", SUPPLEMENT, "bundle")
    assert project.json("claims", "verify", "bundle")["verified"]


def test_a_claim_is_not_retracted_from_under_its_supplement(project, mail):
    file_early(project)
    worsen(project)
    project.json("claims", "file", SUPPLEMENT)
    assert f"withdraw {SUPPLEMENT} first" in project.refusal("claims", "withdraw", ID)
    project.json("claims", "withdraw", SUPPLEMENT)
    assert project.json("claims", "withdraw", ID)["state"] == "withdrawn"


def test_a_claim_that_comes_back_names_the_supplement_that_was_paid(project, mail):
    file_early(project)
    worsen(project)
    project.json("claims", "file", SUPPLEMENT)
    project.json("claims", "settle", SUPPLEMENT)
    project.json("claims", "withdraw", ID)
    project.json("claims", "prepare")
    reasons = project.json("claims", "list")[0]["waits_because"]
    assert f"{SUPPLEMENT} already asked for some of these outages" in reasons


def retract_and_worsen(project, desk):
    project.contract["filing"] = desk.filing
    file_early(project)
    project.json("claims", "withdraw", ID)
    worsen(project)


def test_a_retracted_ticket_is_not_taken_for_a_new_filing_that_was_lost(project, pass_at):
    with Zendesk() as desk:
        retract_and_worsen(project, desk)
        desk.faults["create"] = "ignore"
        assert project.json("claims", "file", ID, code=1)["state"] == "uncertain"
        assert (pass_at("2026-06-21T02:00Z"), len(desk.tickets)) == ("filed", 2)


def test_a_new_filing_has_an_idempotency_key_of_its_own(project):
    with Webhook() as desk:
        retract_and_worsen(project, desk)
        assert project.json("claims", "file", ID)["state"] == "filed"
        assert [f"[{ID}/2]" in each["subject"] for each in desk.tickets] == [False, True]


def test_new_outages_after_a_claim_with_no_figure_are_pointed_out(project, mail):
    project.contract["credits"] = [{"below": 99.9, "unstated": True}]
    file_early(project)
    project.json("claims", "prepare")
    assert project.alerts("claim_changed") == []
    worsen(project)
    [alert] = project.alerts("claim_changed")
    assert "leaves out 1 outage" in alert["title"]


def test_a_retraction_takes_an_unfiled_supplement_with_it(project, mail):
    file_early(project)
    worsen(project)
    project.json("claims", "withdraw", ID)
    project.json("claims", "prepare")
    assert [each["state"] for each in project.json("claims", "list")] == ["draft", "withdrawn"]
    assert project.json("claims", "money")[0]["owed"] == "3000.00"


def test_a_reminder_gives_the_date_of_the_filing_that_stands(project):
    with Webhook() as desk:
        retract_and_worsen(project, desk)
        project.json("claims", "file", ID)
        project.json("claims", "chase", ID)
        assert "sent 2026-06-21" in " ".join(desk.comments[-1].split())


def test_settling_for_more_than_was_asked_is_recorded_with_a_warning(project):
    file_early(project)
    assert project.call("claims", "settle", ID, "--amount", "1200").err == ""
    result = project.call("claims", "settle", ID, "--amount", "12000")
    assert "12,000.00 USD is more than the 1,200.00 USD" in result.err
    assert (result.code, project.claim()["paid"]) == (0, "12000.00")


def test_a_webhook_that_gives_no_reference_leaves_the_claims_own(project):
    with Webhook() as desk:
        project.contract["filing"] = desk.filing
        desk.keep = lambda subject, text: None
        file_early(project)
        assert project.claim()["reference"] == ID


def test_a_request_with_no_subject_does_not_hide_that_a_filing_was_lost(project, pass_at):
    with Zendesk() as desk:
        project.contract["filing"] = desk.filing
        desk.keep(None, "Someone else's question")
        desk.faults["create"] = "ignore"
        assert pass_at("2026-08-29T12:00Z") == "uncertain"
        assert (pass_at("2026-08-29T13:00Z"), len(desk.tickets)) == ("filed", 2)


def test_a_supplement_that_shrinks_to_one_that_was_dropped_is_withdrawn(project, mail):
    file_early(project)
    worsen(project)
    project.json("claims", "withdraw", SUPPLEMENT)
    mistake = project.import_outages(("2026-06-12T00:00Z", "2026-06-15T00:00Z"))
    assert project.json("claims", "prepare")[-1]["amount"] == "10800.00"
    project.json("imports", "withdraw", mistake["id"], "--reason", "wrong file")
    assert project.json("claims", "prepare")[-1]["state"] == "withdrawn"

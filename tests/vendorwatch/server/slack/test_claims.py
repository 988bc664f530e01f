import io
import signal

import pytest
from pypdf import PdfReader

from testbed.imap import reply_to
from testbed.slack_workspace import APP_TOKEN, BOB, STRANGER, breach_last_month, buttons_on, text_of
from vendorwatch.claims.filing import file_due_claims

pytestmark = pytest.mark.slow

ID = "acme-uptime-2026-06"


def decisions(project, id=ID):
    history = project.json("claims", "show", id)["history"]
    return [(each["action"], each["author"]) for each in history if each["author"] != "vendorwatch"]


def test_from_draft_to_paid_with_no_terminal(project, draft, slack, mail, listening):
    with listening():
        card = slack.message_with("Approve 1,200.00 USD")
        assert (
            "✓ instrument" in text_of(card) and "Deadline: 2026-08-31, in 60 days" in card["text"]
        )
        [letter] = slack.until(lambda: slack.files, "the letter")
        assert letter["thread_ts"] == card["ts"]
        assert "1,200.00 USD" in PdfReader(io.BytesIO(letter["content"])).pages[0].extract_text()

        assert "You approved" in slack.answer_to(card, "Approve")
        for _ in range(2):
            file_due_claims(project.open())
        filed = slack.message_with("Record the vendor's answer")
        assert (filed["ts"], len(mail.messages)) == (card["ts"], 1)
        assert "approved by alice (Slack U0ALICE)" in text_of(filed)

        form = slack.open_form(filed, "Record the vendor's answer", who=BOB)
        entries = {"answer": "less", "amount": "900", "note": "<!channel> said so"}
        told = slack.whisper_after(lambda: slack.submit(form, BOB, **entries))
        paid = slack.message_with("Correct the vendor's answer")
    assert "Granted: 900.00 USD" in paid["text"] and "<!channel>" not in text_of(paid)
    assert "is now granted" in told["text"] and "recorded as granted by bob" in text_of(paid)
    assert "recorded as granted" in project.call("claims", "show", ID).out
    assert (project.claim()["state"], len(slack.files)) == ("paid", 1)
    assert "Shown:" not in project.alerts("filed")[0]["detail"]
    assert decisions(project) == [
        ("approved", "alice (Slack U0ALICE)"),
        ("paid", "bob (Slack U0BOB)"),
    ]


def test_a_sum_that_the_terms_leave_open_is_named_in_a_form(project, draft, slack, listening):
    project.contract["credits"] = [{"below": 99.9, "unstated": True}]
    project.json("claims", "prepare")
    with listening():
        form = slack.open_form(slack.message_with("Approve at an amount"), "Approve at an amount")
        answer = slack.whisper_after(lambda: slack.submit(form, amount="750", basis="Two days"))
    assert "at 750.00 USD" in answer["text"]
    assert decisions(project) == [("approved", "alice (Slack U0ALICE)")]


def test_a_click_is_answered_where_its_button_is(draft, slack, listening):
    def place_of_answer(message):
        answer = slack.whisper_after(lambda: slack.click(message, "Hold", who=STRANGER))
        return answer.get("thread_ts")

    with listening():
        card = slack.message_with("Hold")
        slack.until(lambda: slack.files, "the letter, which starts the card's thread")
        whisper, in_thread = {"blocks": card["blocks"]}, {"thread_ts": "1782950400.000100"}
        reply = card | in_thread | {"ts": "1782950460.000100"}
        messages = [card, reply, whisper, whisper | in_thread]
        assert list(map(place_of_answer, messages)) == [None, in_thread["thread_ts"]] * 2


def test_only_approvers_act_and_the_list_is_read_afresh(project, draft, slack, listening):
    with listening():
        card = slack.message_with("Approve")
        for label in buttons_on(card):
            assert "only for `approvers`" in slack.answer_to(card, label, who=STRANGER)
        form = slack.open_form(card, "Record as sent", who=BOB)
        project.config["slack"]["approvers"].remove(BOB)
        project.save()
        assert "only for" in slack.whisper_after(lambda: slack.submit(form, BOB))["text"]
    assert decisions(project) == []


def test_a_click_approves_the_sum_that_was_shown_and_no_other(project, draft, slack, listening):
    with listening():
        old = slack.message_with("Approve 1,200.00 USD")
        slack.until(lambda: slack.files, "the letter")
        project.import_outages(("2026-06-20T00:00Z", "2026-06-20T10:00Z"))
        # Nothing has measured the new outage yet.
        assert "asks for 3,000.00 USD" in slack.answer_to(old, "Approve")
        new = slack.message_with("Approve 3,000.00 USD")
        assert "and not for 1,200.00 USD" in slack.answer_to(old, "Approve")
        assert (new["ts"], decisions(project)) == (old["ts"], [])
        assert "3,000.00 USD" in slack.until(lambda: slack.files[1:], "a new letter")[0]["title"]
        assert "on hold" in slack.answer_to(old, "Hold")


def test_a_double_click_and_a_redelivery_act_once(project, draft, slack, listening):
    with listening():
        card = slack.message_with("Approve")
        first, _ = (slack.click(card, "Approve") for _ in range(2))
        slack.until(lambda: len(slack.whispers) == 2, "two answers")
        approved = slack.until(lambda: [p for p in slack.posts if "is approved" in p["text"]], "it")
        slack.answer_to(approved[0], "Hold", who=BOB)
        late = slack.whisper_after(lambda: slack.deliver_again(first))
    assert "already held by bob" in late["text"]
    assert [action for action, _ in decisions(project)] == ["approved", "held"]


def test_confirming_a_condition_lets_the_claim_file_itself(project, draft, slack, listening):
    del project.contract["filing"]["approval"]
    project.contract["conditions"] = ["We ran in two zones.", "We are not in arrears."]
    with listening():
        project.json("claims", "prepare")
        card = slack.message_with("Confirm that it is met")
        first, second = ({"blocks": [b]} for b in card["blocks"] if "accessory" in b)
        assert "confirmed condition 2" in slack.answer_to(second, "Confirm")
        assert "alice (Slack U0ALICE) has already" in slack.answer_to(second, "Confirm", who=BOB)
        project.contract["conditions"][0] = "We ran in three zones."
        project.save()
        assert "no longer has that condition" in slack.answer_to(first, "Confirm")
        project.contract["conditions"][0] = "We ran in two zones."
        project.save()
        slack.answer_to(first, "Confirm")
    assert [e["shown"] for e in project.claim()["proof"] if e["code"] == "conditions"] == [True]


def test_with_no_channel_a_person_gets_the_files_and_records_the_filing(
    project, draft, slack, listening
):
    del project.contract["filing"]
    project.json("claims", "prepare")
    with listening():
        card = slack.message_with("Record as sent by hand")
        assert not any("Approve" in label for label in buttons_on(card))
        titles = [each["title"] for each in slack.until(lambda: slack.files, "the files")]
        assert [each.partition(",")[0] for each in titles] == [
            f"{ID}.{kind}" for kind in ("pdf", "csv", "zip")
        ]
        slack.submit(slack.open_form(card, "Record as sent"), reference="case 77")
        slack.message_with("Record the vendor's answer")
    assert (project.claim()["state"], project.claim()["reference"]) == ("filed", "case 77")


def test_an_unconfirmed_send_is_repeated_only_on_a_click_and_once(
    project, draft, slack, mail, listening
):
    mail.faults.append("drop")
    project.call("claims", "file", ID)
    with listening():
        card = slack.message_with("send it again")
        answers = [slack.answer_to(card, "send it again") for _ in range(2)]
    assert "is now filed" in answers[0] and "already filed by alice" in answers[1]
    assert len(mail.messages) == 2


@pytest.mark.parametrize(
    ("entries", "field"),
    [
        ({"answer": "less"}, "amount"),
        ({"answer": "part", "amount": "1.200"}, "amount"),
        ({"answer": "full", "amount": "900"}, "amount"),
    ],
)
def test_a_doubtful_amount_keeps_the_form_open(project, draft, slack, listening, entries, field):
    project.call("claims", "file", ID)
    with listening():
        form = slack.open_form(slack.message_with("vendor's answer"), "vendor's answer")
        reply = slack.acknowledgement(slack.submit(form, **entries))
    assert (reply["response_action"], list(reply["errors"])) == ("errors", [field])
    assert project.claim()["state"] == "filed"


def test_a_reminder_leads_to_the_claim_as_it_is_now(project, draft, slack, listening):
    project.set_clock("2026-08-28T00:00:00Z")
    file_due_claims(project.open())
    with listening():
        reminder = slack.message_with("Act on the claim")
        card = slack.whisper_after(lambda: slack.click(reminder, "Act on the claim"))
        assert "You approved" in slack.answer_to(card, "Approve 1,200.00 USD")


def test_a_deleted_message_is_posted_again_and_a_restart_repeats_nothing(
    project, draft, slack, listening
):
    slack.posts.clear()
    with listening():
        slack.message_with("Approve")
        slack.until(lambda: slack.files, "the letter")
    before = len(slack.posts), len(slack.updates), len(slack.files)
    with listening():
        slack.answer_to(slack.message_with("Approve"), "Approve", who=STRANGER)
    assert (len(slack.posts), len(slack.updates), len(slack.files)) == before


def test_the_command_outlives_a_lost_connection_and_a_kill(project, slack, mail):
    keyed = {"kind": "http", "url": "http://127.0.0.1/", "headers": {"Key": "${NOT_FOR_SLACK}"}}
    project.vendor["probes"] = {"other": keyed}
    breach_last_month(project)
    project.json("claims", "prepare")
    with project.start("slack") as first:
        try:
            card = slack.message_with("Approve")
            for count, disturb in enumerate((slack.cut, slack.ask_to_reconnect), 2):
                slack.until(lambda: slack.sockets, "a connection")
                disturb()
                slack.until(lambda count=count: slack.connections >= count, "a new connection")
                assert "only for" in slack.answer_to(card, "Approve", who=STRANGER)
            click = slack.click(card, "Approve")
        finally:
            first.kill()
    slack.until(lambda: not slack.sockets, "the connection's end")
    with project.start("slack") as second:
        try:
            slack.whisper_after(lambda: slack.deliver_again(click))
            file_due_claims(project.open())
            slack.message_with("Record the vendor's answer")
        finally:
            second.send_signal(signal.SIGTERM)
        said = "".join(second.communicate())
    assert (second.returncode, len(mail.messages)) == (0, 1)
    assert [action for action, _ in decisions(project, project.claim()["id"])] == ["approved"]
    assert APP_TOKEN not in said and "ticket=" not in said


def test_without_an_app_token_there_are_no_buttons(project, slack, mail):
    del project.config["slack"]["app_token"]
    project.set_clock("2026-08-28T00:00:00Z")
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))
    project.json("claims", "prepare")
    file_due_claims(project.open())
    project.call("digest")
    assert len(slack.posts) >= 3 and not any(map(buttons_on, slack.posts))
    assert "`slack.app_token` is not set" in project.refusal("slack")


def test_check_tries_the_app_token(project, slack):
    def finding(code):
        return [
            each for each in project.json("check", code=code) if each["subject"] == "slack buttons"
        ]

    assert [each["level"] for each in finding(0)] == ["ok"]
    slack.scopes.remove("files:write")
    assert "the app lacks files:write" in project.call("check").out
    project.config["slack"] |= {"app_token": "xoxb-the-other-token", "approvers": []}
    assert [each["level"] for each in finding(1)] == ["problem", "warning"]
    project.config["slack"]["approvers"] = ["@alice"]
    assert "a Slack member id" in project.refusal("check")


def test_the_vendors_answer_is_replied_to_and_settled_with_one_click(
    project, draft, slack, mail, mailbox, listening
):
    def vendor_writes(text):
        mailbox.deliver(reply_to(mail.messages[-1], text), "2026-07-02T00:00:00Z")
        project.json("claims", "replies")
        return slack.message_with("They granted 1,200.00 USD")

    project.json("claims", "file", ID, "--by", "ann")
    with listening():
        form = slack.open_form(vendor_writes("Which account?"), "Reply")
        answers = [slack.whisper_after(lambda: slack.submit(form, text="4711")) for _ in range(2)]
        assert "was sent" in answers[0]["text"] and "already replied" in answers[1]["text"]
        slack.until(lambda: "They granted" not in str(slack.posts), "the buttons to go")
        card = vendor_writes("Granted.")
        assert "You recorded" in slack.answer_to(card, "They granted")
        refusal = slack.answer_to(card, "They denied")
        assert "Nothing was done" in refusal and "already recorded as granted by alice" in refusal
    assert (project.claim()["paid"], len(mail.messages)) == ("1200.00", 2)

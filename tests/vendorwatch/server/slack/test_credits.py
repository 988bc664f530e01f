import pytest

from testbed.credits import JUNE, granted, line, write_bill
from testbed.slack_workspace import STRANGER, text_of

pytestmark = pytest.mark.slow


def test_money_is_recorded_undone_and_matched_with_no_terminal(project, slack, listening):
    granted(project, JUNE, "--amount", "900", "--part")
    with listening():
        card = slack.message_with("Record money received")
        assert "recorded as partly granted by" in text_of(card)
        project.json("claims", "settle", JUNE)
        card = slack.message_with("Correct the vendor's answer")
        form = slack.open_form(card, "Record money received")
        assert "amount" in slack.acknowledgement(slack.submit(form, amount="0"))["errors"]
        slack.submit(form, amount="300")
        card = slack.message_with("Undo the receipt of 300.00 USD")
        assert "Received: 300.00 USD. Still to come: 900.00 USD" in card["text"]
        assert "recorded as received by alice" in text_of(card)
        answers = [slack.answer_to(card, "Undo the receipt") for _ in range(2)]
        assert "Received: 0.00 USD" in answers[0] and "already undone by alice" in answers[1]

        write_bill(project, line(1200, "<!channel> goodwill"))
        project.json("claims", "reconcile")
        asked = slack.message_with("Act on the claim")
        assert "is this its credit?" in asked["text"] and "<!channel>" not in text_of(asked)
        assert "only for" in slack.answer_to(asked, "Yes", who=STRANGER)
        answers = [slack.answer_to(asked, "Yes") for _ in range(2)]
        assert "Received: 1,200.00 USD" in answers[0] and "no open question" in answers[1]
        slack.message_with("Undo the receipt of 1,200.00 USD")
    assert project.claim()["received"] == "1200.00"

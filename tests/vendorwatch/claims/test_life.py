import pytest

pytestmark = pytest.mark.usefixtures("either_database", "june_breach")

ID = "acme-uptime-2026-06"
DEEPER = ("2026-06-20T00:00Z", "2026-06-20T08:00Z")
MAINTENANCE = [{"start": "2026-06-10T08:00Z", "end": "2026-06-10T09:00Z"}]


def test_a_claim_files_itself_a_review_period_after_its_window_closes(project, mail, pass_at):
    assert pass_at("2026-06-11T00:00Z") == "draft"
    assert pass_at("2026-07-03T23:59Z") == "draft"
    assert mail.messages == []
    assert [pass_at("2026-07-04T00:00Z"), pass_at("2026-07-05T00:00Z")] == ["filed", "filed"]
    [sent] = mail.messages
    assert sent["Subject"] == f"SLA Credit Request: account 4711-0815, 2026-06 [{ID}]"
    assert sent["Message-ID"] == project.claim()["reference"]
    assert "1,200.00 USD" in sent.get_body().get_content()
    assert [each["kind"] for each in project.alerts()] == ["breach", "claim_ready", "filed"]


def test_a_new_amount_keeps_the_id_and_starts_the_review_again(project, mail, pass_at):
    pass_at("2026-07-03T00:00Z")
    project.import_outages(DEEPER)
    assert [pass_at("2026-07-05T00:00Z"), pass_at("2026-07-07T23:00Z")] == ["draft", "draft"]
    assert pass_at("2026-07-08T00:00Z") == "filed"
    assert (project.claim()["id"], project.claim()["amount"]) == (ID, "3000.00")


def test_the_review_ends_two_days_before_the_deadline(project, mail, pass_at):
    project.contract["deadline"] = {"days_after_incident": 10}
    assert [pass_at("2026-06-17T23:59Z"), pass_at("2026-06-18T00:00Z")] == ["draft", "filed"]
    assert "still running" in mail.messages[0].get_body().get_content()


def test_a_hold_lasts_through_changes_until_a_person_lifts_it(project, mail, pass_at):
    pass_at("2026-07-01T00:00Z")
    project.json("claims", "hold", ID, "--by", "legal", "--note", "talks under way")
    project.import_outages(DEEPER)
    assert pass_at("2026-08-30T00:00Z") == "held"
    assert "is held" in project.refusal("claims", "file", ID)
    project.json("claims", "approve", ID, "--by", "finance")
    assert pass_at("2026-08-30T00:01Z") == "filed"
    history = project.json("claims", "show", ID)["history"]
    assert [(event["action"], event["author"]) for event in history] == [
        ("drafted", "vendorwatch"),
        ("held", "legal"),
        ("revised", "vendorwatch"),
        ("approved", "finance"),
        ("filed", "vendorwatch"),
    ]


def require_approval(project):
    project.contract["filing"]["approval"] = "required"


def add_uncorroborated_downtime(project):
    project.observe("2026-06-20T00:00Z", "xx", corroborated=False)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (require_approval, "requires approval"),
        (lambda project: project.contract.update(verified=False), "unverified"),
        (add_uncorroborated_downtime, "uncorroborated"),
        (lambda project: project.contract.update(fee="99000 USD"), "a config edit changed"),
    ],
)
def test_what_makes_a_claim_wait_whatever_the_deadline(project, mail, pass_at, change, reason):
    pass_at("2026-07-01T00:00Z")
    change(project)
    assert pass_at("2026-08-31T12:00Z") == "draft"
    assert mail.messages == []
    assert reason in project.alerts("claim_changed")[-1]["action"]
    assert reason in project.alerts("deadline")[-1]["action"]
    project.json("claims", "approve", ID)
    assert pass_at("2026-08-31T12:01Z") == "filed"


def test_an_approval_lapses_when_the_amount_changes(project, mail, pass_at):
    require_approval(project)
    pass_at("2026-07-01T00:00Z")
    project.json("claims", "approve", ID)
    project.import_outages(DEEPER)
    assert pass_at("2026-07-10T00:00Z") == "draft"


def test_an_amount_that_nobody_has_seen_cannot_be_approved(project, mail, pass_at):
    pass_at("2026-07-01T00:00Z")
    project.import_outages(DEEPER)
    assert "has just changed" in project.refusal("claims", "approve", ID)


def test_reminders_come_once_each_and_only_the_most_urgent_of_those_missed(project, pass_at):
    for day in ("08-01", "08-16", "08-17", "08-18", "08-29", "08-30", "08-31"):
        assert pass_at(f"2026-{day}T12:00Z") == "draft"
    reminders = [alert["title"].rpartition(" is ")[2] for alert in project.alerts("deadline")]
    assert reminders == ["in 14 days", "in 2 days", "in 1 day"]
    assert pass_at("2026-09-01T00:00Z") == "expired"
    assert len(project.alerts("expired")) == 1


def test_an_expired_claim_is_sent_only_on_purpose(project, mail, pass_at):
    assert pass_at("2026-09-01T00:00Z") == "expired"
    assert "add --late" in project.refusal("claims", "file", ID)
    assert mail.messages == []
    assert project.json("claims", "file", ID, "--late")["state"] == "filed"


def test_a_claim_is_withdrawn_while_its_breach_is_gone(project, mail, pass_at):
    pass_at("2026-07-01T00:00Z")
    project.contract["exclusions"] = MAINTENANCE
    assert pass_at("2026-07-10T00:00Z") == "withdrawn"
    assert "is withdrawn" in project.alerts("claim_changed")[0]["title"]
    del project.contract["exclusions"]
    assert pass_at("2026-07-20T00:00Z") == "draft"
    project.json("claims", "withdraw", ID)
    assert pass_at("2026-08-30T00:00Z") == "withdrawn"
    assert mail.messages == []


def test_a_filed_claim_is_never_rewritten_and_can_be_retracted(project, mail, pass_at):
    pass_at("2026-08-30T00:00Z")
    filed = project.json("claims", "show", ID)
    project.contract["exclusions"] = MAINTENANCE
    assert pass_at("2026-08-31T00:00Z") == "filed"
    assert project.json("claims", "show", ID) == filed
    assert "now earn no credit" in project.alerts("claim_changed")[0]["title"]
    project.json("claims", "withdraw", ID, "--reason", "It was announced maintenance.")
    claim, retraction = mail.messages
    assert retraction["In-Reply-To"] == claim["Message-ID"]
    assert "It was announced maintenance." in retraction.get_content()


@pytest.mark.parametrize(
    ("options", "state", "paid"),
    [
        ((), "paid", "1200.00"),
        (("--amount", "600"), "paid", "600.00"),
        (("--amount", "0"), "denied", "0.00"),
    ],
)
def test_with_no_channel_a_person_files_and_settles(project, pass_at, options, state, paid):
    assert pass_at("2026-08-30T00:00Z") == "draft"
    assert "cannot be settled" in project.refusal("claims", "settle", ID)
    assert project.json("claims", "file", ID, "--reference", "T-1")["reference"] == "T-1"
    assert project.json("claims", "dispute", ID)["state"] == "disputed"
    settled = project.json("claims", "settle", ID, *options)
    assert (settled["state"], settled["paid"]) == (state, paid)


def test_with_no_fee_the_claim_asks_for_the_percentage(project, pass_at):
    del project.contract["fee"]
    pass_at("2026-07-01T00:00Z")
    shown = project.json("claims", "show", ID)
    assert shown["amount"] is None
    assert "a service credit of 10% of the fee" in shown["letter"]

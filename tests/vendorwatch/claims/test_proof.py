"""Each obligation holds a claim by itself, and lets the honest one go."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from testbed.project import real_feed
from testbed.status_pages import import_feed, incident, statuspage
from testbed.web import WebServer
from vendorwatch.claims import proof
from vendorwatch.claims.filing import file_due_claims
from vendorwatch.watch.once import attempt_all
from vendorwatch.watch.series import series_of
from vendorwatch.watch.writer import record

ID = "acme-uptime-2026-06"
DUE = "2026-08-29T12:00Z"
HOUR = ("2026-06-10T08:00Z", "2026-06-10T09:00Z")
CODES = ["instrument", "scope", "terms", "conditions", "first_asking", "settled", "plausible"]
SILENCE = {"corroborated": True}
GUESSED = "start,end,zone\n2026-{0}-10T08:00Z,2026-{0}-10T09:00Z,b\n"


@pytest.fixture(autouse=True)
def known_since_may(project, mail):
    project.set_clock("2026-05-01T00:00Z")
    project.open()
    project.set_clock("2026-06-20T00:00Z")


def missing(project, id=ID):
    [claim] = [each for each in project.json("claims", "prepare") if each["id"] == id]
    assert [each["code"] for each in claim["proof"]] == CODES
    return {each["code"]: each["message"] for each in claim["proof"] if not each["shown"]}


def answered(status):
    return {"measurements": json.dumps({"status": status})}


def post(project, *components, start=HOUR[0], end=HOUR[1], id="a"):
    listed = [{"id": name, "name": name} for name in components]
    project.contract["evidence"] = ["status_page"]
    import_feed(project, statuspage(incident(id, start, end, components=listed)))


def never_worked(project):
    project.observe(HOUR[0], "x" * 60, **SILENCE)


def other_layer(project):
    project.contract["layers"] = ["data"]
    project.observe("2026-06-10T07:59Z", "." + "x" * 60 + ".", layer="compute")


def unverified(project):
    project.contract["verified"] = False
    project.import_outages(HOUR)


def unconfirmed(project):
    project.contract["conditions"] = ["All invoices are paid."]
    project.import_outages(HOUR)


def new_name(project):
    project.vendor["contracts"] = {"sla": project.contract}
    project.import_outages(HOUR)


def undetermined(project):
    project.contract["credits"] = [{"below": 99.9, "unstated": True}]
    project.import_outages(HOUR)


def four_days(project):
    project.import_outages(("2026-06-10T08:00Z", "2026-06-14T08:00Z"))


CAUSES = [never_worked, other_layer, unverified, unconfirmed, new_name, undetermined, four_days]


@pytest.mark.parametrize(("code", "cause"), list(zip(CODES, CAUSES, strict=True)))
def test_each_obligation_alone_holds_a_claim(project, mail, pass_at, monkeypatch, code, cause):
    cause(project)
    assert pass_at(DUE) == "draft"
    [gap] = [each for each in project.claim()["proof"] if not each["shown"]]
    assert gap["code"] == code
    shown = project.call("claims", "show", project.claim()["id"]).out
    for told in (shown, project.alerts("claim_ready")[0]["detail"]):
        assert gap["message"] in told
        assert gap["remedy"] in told
        assert all(each in told for each in CODES)
    assert mail.messages == []
    monkeypatch.setattr(proof, "OBLIGATIONS", [o for o in proof.OBLIGATIONS if o.code != code])
    assert pass_at(DUE) == "filed"


@pytest.mark.parametrize(
    ("before", "failure", "after", "why"),
    [
        (".", SILENCE, ".", None),
        (".", answered(503), "", None),
        (".", answered(200), ".", None),
        (".", {}, "", None),  # an error from the vendor's SDK
        (".", SILENCE, "", "has not worked since"),
        (".", answered(200), "", "has not worked since"),
        (".", answered(404), "?", "has not worked since"),
        (".", answered(302), ".", "took a redirect"),
        (".", {"corroborated": False}, ".", "uncorroborated"),
        ("", answered(503), ".", "had not worked with the same settings before"),
        ("", answered(200), "", "never once"),
    ],
)
def test_a_probe_must_have_worked_on_both_sides(
    either_database, project, pass_at, before, failure, after, why
):
    project.set_clock("2026-05-01T00:00Z")
    project.open()
    project.set_clock("2026-06-20T00:00Z")
    project.observe("2026-06-09T00:00Z", ".", settings_hash="other")
    project.observe("2026-06-11T00:00Z", ".", settings_hash="other")
    project.observe("2026-06-10T07:59Z", f"{before:1}{' ' * 60}{after}" + " ?")
    project.observe(HOUR[0], "x" * 60, **failure)
    assert pass_at(DUE) == ("draft" if why else "filed")
    assert not why or why in missing(project)["instrument"]


def test_silence_after_the_vendors_error_waits_for_the_recovery(project):
    project.observe("2026-06-10T07:59Z", ".x", **answered(503))
    project.observe("2026-06-10T08:01Z", "x" * 60, **SILENCE)
    assert "instrument" in missing(project)
    project.observe("2026-06-10T09:01Z", ".")
    assert missing(project) == {}


def test_another_vantage_does_not_vouch_for_a_probe(project):
    project.observe("2026-06-09T00:00Z", ".", vantage="second")
    project.observe(HOUR[0], "x" * 60 + ".", **SILENCE)
    assert "instrument" in missing(project)


@pytest.mark.parametrize(("failures", "is_held"), [(60, False), (61, True)])
def test_a_doubtful_probe_holds_only_minutes_that_no_sound_one_saw(project, failures, is_held):
    project.contract["evidence"] = ["api", "new"]
    project.observe("2026-06-10T07:59Z", "." + "x" * 60 + ".")
    project.observe(HOUR[0], "x" * failures, series="new", **SILENCE)
    assert bool(missing(project)) == is_held


def test_a_rate_is_held_to_the_same_proof(project):
    project.contract |= {"measure": "error_rate", "bucket": "1m", "down_above": 5}
    project.observe(HOUR[0], "x" * 60, **answered(200))
    assert "never once" in missing(project)["instrument"]


@pytest.mark.parametrize("text", ["welcom", "welcome"])
def test_a_typo_in_the_expected_text_is_never_claimed(project, mail, pass_at, text):
    replies = iter([(200, b"welcome to acme"), (503, b""), (503, b""), (200, b"welcome to acme")])
    with WebServer(lambda handler: handler.reply(*next(replies))) as server:
        probe = {"kind": "http", "url": server.url, "every": "5m", "expect_text": f"{text} to"}
        project.vendor["probes"] = {"api": probe}
        project.contract |= {"commitment": 99.99, "credits": [{"below": 99.99, "percent": 10}]}
        deployment = project.open()
        for minute in range(0, 20, 5):
            [seen] = attempt_all(deployment, series_of(deployment.config))
            record(deployment, [replace(seen, at=datetime(2026, 6, 19, 1, minute, tzinfo=UTC))])
    assert pass_at(DUE) == ("filed" if text == "welcome" else "draft")


@pytest.mark.parametrize(("status", "is_held"), [(200, True), (503, False)])
def test_a_wrong_page_is_no_proof_where_a_header_could_have_caused_it(project, status, is_held):
    probe = {"kind": "http", "url": "http://127.0.0.1:9/", "headers": {"Accept": "text/plain"}}
    project.vendor["probes"] = {"api": probe}
    project.observe("2026-06-10T07:59Z", "." + "x" * 60 + ".", **answered(status))
    assert ("instrument" in missing(project)) == is_held


@pytest.mark.parametrize(
    ("cause", "is_held"),
    [("HTTP 401 Unauthorized", True), ("429", True), ("HTTP 503", False), ("took 401 ms", False)],
)
def test_another_monitors_own_refusal_is_no_proof(project, cause, is_held):
    project.import_text(f"start,end,cause\n{HOUR[0]},{HOUR[1]},{cause}\n")
    assert ("instrument" in missing(project)) == is_held


def test_two_systems_imported_into_one_series_are_no_proof(project):
    for host, day in (("acme-api", 10), ("printer", 12)):
        assert day == 10 or missing(project) == {}
        project.import_text(f"start,end,host\n2026-06-{day}T08:00Z,2026-06-{day}T09:00Z,{host}\n")
    assert "'printer' were added to a series that has those of" in missing(project)["instrument"]


def test_a_file_imported_again_in_another_zone_is_no_proof(project):
    for zone in ("UTC", "Europe/Berlin"):
        project.import_outages(
            ("2026-06-10 08:00", "2026-06-10 09:00"), options=["--timezone", zone]
        )
    assert "read the same file in two ways" in missing(project)["instrument"]
    project.json("imports", "withdraw", 1, "--reason", "wrong zone")
    assert missing(project) == {}


@pytest.mark.parametrize(
    ("column", "value", "is_held"),
    [("region", "eu-west-1", True), ("Region", "US-East-1", False), ("component", "Pages", True)],
)
def test_an_import_of_another_region_or_component_is_out_of_scope(project, column, value, is_held):
    project.contract |= {"regions": "us-east-1", "components": "Actions"}
    project.import_text(f"start,end,{column}\n{HOUR[0]},{HOUR[1]},{value}\n")
    assert list(missing(project)) == ["scope"] * is_held


def test_check_warns_of_a_mistyped_component_and_of_a_contract_written_twice(project):
    post(project, "Sandboxes")
    project.contract["components"] = "Sandbox"
    project.vendor["contracts"]["copy"] = dict(project.contract)
    project.vendor["contracts"]["other"] = project.contract | {"components": "Sandboxes"}
    said = project.call("check").out
    assert "did you mean 'Sandboxes'" in said
    assert (said.count("is just like"), "is just like acme copy," in said) == (2, True)


def test_a_guess_holds_claims_until_one_is_filed_on_that_reading(project):
    project.import_text(GUESSED.format("06"))
    assert "evidence.csv, and in reading it" in missing(project)["instrument"]
    project.json("claims", "file", ID)
    project.set_clock("2026-08-20T00:00Z")
    project.import_text(GUESSED.format("07"))
    project.import_text(GUESSED.format("08").replace("zone", "severity"))
    assert missing(project, "acme-uptime-2026-07") == {}
    assert "instrument" in missing(project, "acme-uptime-2026-08")
    project.json("claims", "withdraw", ID)
    assert "instrument" in missing(project, "acme-uptime-2026-07")


def test_trust_vouches_for_a_reading(project):
    project.import_text(GUESSED.format("06"))
    project.contract["trust"] = "api"
    assert missing(project) == {}
    project.contract["trust"] = "apj"
    assert "trust: apj is not in this contract's `evidence`" in project.refusal("sla")


def test_a_withdrawn_guess_holds_nothing(project):
    project.import_text(GUESSED.format("06"))
    project.json("imports", "withdraw", 1, "--reason", "misread")
    project.import_outages(HOUR)
    assert missing(project) == {}


def test_each_contract_has_its_own_components(project):
    project.contract |= {"per": "component", "components": "Actions"}
    project.vendor["contracts"]["pages"] = project.contract | {"components": "Pages"}
    project.vendor["contracts"]["all"] = project.contract | {"components": []}
    for each in project.vendor["contracts"].values():
        each["evidence"] = ["status_page"]
    project.set_clock("2026-05-01T00:00Z")
    project.open()
    project.set_clock("2026-06-20T00:00Z")
    post(project, "Actions")
    post(project, "Pages", start="2026-06-12T00:00Z", end="2026-06-12T10:00Z", id="b")
    down = {each["contract"]: each["downtime_seconds"] for each in project.json("sla")}
    assert down == {"uptime": 3600, "pages": 36000, "all": 39600}
    assert missing(project) == missing(project, "acme-pages-2026-06") == {}
    assert "each component apart" in missing(project, "acme-all-2026-06")["scope"]


@pytest.mark.parametrize(
    ("terms", "why"),
    [
        ({"per": "resource", "components": "API"}, "proves nothing about one"),
        ({"per": "region"}, "each region apart"),
        ({"regions": "us-east-1"}, "gives no region"),
        ({"layers": "compute"}, "read for every component"),
    ],
)
def test_a_status_page_that_is_wider_than_the_terms(project, terms, why):
    project.contract |= terms
    post(project, "API")
    assert why in missing(project)["scope"]


def test_github_earns_for_actions_alone(project):
    project.contract.clear()
    project.contract |= {"extends": "github-enterprise", "verified": True, "fee": "7560 USD"}
    project.contract["evidence"] = "status_page"
    project.set_clock("2026-10-01T00:00Z")
    feed = real_feed("statuspage-json/github-incidents-2026-08.json")
    project.json("status", "import", feed, "--vendor", "acme")
    assert "each component apart" in missing(project, "acme-uptime-2026-Q3")["scope"]
    project.contract["components"] = "Actions"
    assert "scope" not in missing(project, "acme-uptime-2026-Q3")
    assert project.statement("2026-08")["credit_amount"] == "378.00"


def test_the_series_of_two_instances_are_not_pooled(project):
    project.contract |= {"per": "resource", "evidence": ["one", "two"]}
    project.import_outages(HOUR, series="one")
    project.import_outages(("2026-06-10T08:01Z", "2026-06-10T09:01Z"), series="two")
    assert missing(project) == {}
    project.import_outages(("2026-06-11T08:00Z", "2026-06-11T09:00Z"), series="one")
    project.import_outages(("2026-06-12T08:00Z", "2026-06-12T09:00Z"), series="two")
    assert "no series saw every outage" in missing(project)["scope"]


@pytest.mark.parametrize(
    ("terms", "fee", "why"),
    [
        ({"extends": "aws-ec2-instance"}, {"region": "r", "service": "s"}, "one `resource`"),
        ({"extends": "aws-lambda"}, {"service": "s"}, "one `region`"),
        ({"extends": "aws-lambda"}, {"region": "r"}, "a `service`"),
        ({"extends": "aws-lambda"}, {"region": "r", "service": ["s", "t"]}, "one `service`"),
        ({"extends": "aws-s3-standard"}, {"region": "r", "service": "s"}, "S3 Standard"),
        ({"regions": "us-east-1"}, {"region": "eu-west-1"}, "the contract's `regions`"),
    ],
)
def test_a_bill_that_is_wider_than_the_terms_is_not_used(project, terms, fee, why):
    with WebServer() as aws:
        project.contract |= terms | {"measure": "uptime"}
        project.contract["fee"] = fee | {"cost_explorer": True, "endpoint_url": aws.url}
        project.import_outages(HOUR)
        project.set_clock("2026-07-10T00:00Z")
        assert f"not narrowed to {why}" in missing(project)["scope"]
    assert project.claim()["amount"] is None


@pytest.mark.parametrize(
    ("key", "value", "is_held"),
    [
        ("to", "sla@other.example", True),
        ("to", "sla@Vendor.example", False),
        ("cc", "a@b.example", False),
    ],
)
def test_an_outage_is_not_claimed_from_someone_else(project, key, value, is_held):
    project.import_outages(HOUR)
    project.contract["filing"][key] = value
    assert ("scope" in missing(project)) == is_held
    project.set_clock("2026-07-20T00:00Z")
    project.import_outages(("2026-07-10T08:00Z", "2026-07-10T09:00Z"))
    assert missing(project, "acme-uptime-2026-07") == {}


def test_a_confirmed_condition_frees_the_claim_and_is_cited(project, mail, pass_at):
    project.contract["conditions"] = ["All invoices are paid.", "The plan is Enterprise."]
    project.import_outages(HOUR)
    assert pass_at("2026-07-01T00:00Z") == "draft"
    assert "no number 3" in project.refusal("claims", "confirm", ID, 3)
    project.json("contracts", "confirm", "acme", "uptime", 2, "--by", "kim")
    project.json("claims", "confirm", ID, 1, "--note", "paid on\n2 July")
    assert project.claim()["waits_because"] == []
    project.json("claims", "confirm", ID, 1, "--undo")
    assert "invoices" in project.claim()["waits_because"][0]
    project.json("claims", "confirm", ID, 1, "--note", "paid on\n2 July")
    assert pass_at(DUE) == "filed"
    letter = mail.messages[0].get_body().get_content()
    assert "1) All invoices are paid. (paid on 2 July)" in letter
    assert "2) The plan is Enterprise." in letter
    project.import_outages(("2026-08-10T08:00Z", "2026-08-10T09:00Z"))
    assert "Enterprise" not in missing(project, "acme-uptime-2026-08")["conditions"]
    [shown] = project.json("contracts", "show")
    assert [(each["met"], each["by"]) for each in shown["conditions"]] == [
        (False, None),
        (True, "kim"),
    ]


def test_a_reworded_condition_must_be_confirmed_again(project):
    unconfirmed(project)
    project.json("contracts", "confirm", "acme", "uptime", 1)
    project.contract["conditions"] = ["No invoice was ever late."]
    assert "conditions" in missing(project)


def test_each_outage_needs_its_ticket_and_the_letter_cites_it(project, mail, pass_at):
    project.contract["requires_ticket"] = True
    project.import_outages(HOUR, ("2026-06-12T08:00Z", "2026-06-12T08:10Z"))
    assert "2026-06-10 08:00:00 UTC and 1 other" in missing(project)["conditions"]
    refusal = project.refusal("ticket", "acme", "T-1", "--at", "2026-06-10T09:30Z")
    assert "the nearest is from 2026-06-10 08:00:00 UTC" in refusal
    project.json("ticket", "acme", "T-9", "--at", HOUR[0])
    project.json("ticket", "acme", "T-9", "--undo")
    project.json("ticket", "acme", "T-1", "--at", "2026-06-10 10:30", "--timezone", "Europe/Berlin")
    assert "2026-06-12" in missing(project)["conditions"]
    project.json("ticket", "acme", "T-2", "--at", "2026-06-12T08:00Z")
    assert pass_at(DUE) == "filed"
    letter = mail.messages[0].get_body().get_content()
    assert [n for n in ("T-1", "T-2", "T-9") if f"in ticket {n}" in letter] == ["T-1", "T-2"]


def test_a_claim_does_not_overtake_a_notice_that_waits(project, mail, pass_at):
    project.contract["deadline"]["notice"] = {"days_after_incident": 90}
    project.set_clock("2026-06-20T00:00Z")
    project.import_outages(HOUR)
    project.json("claims", "prepare")
    project.json("claims", "hold", f"{ID}-notice-1")
    assert "has not had" in missing(project)["conditions"]


def test_a_mistyped_year_makes_few_claims_and_sends_none(project, mail):
    project.set_clock("2026-06-20T00:00Z")
    path = project.write("outages.csv", "start,end\n2016-06-10T08:00Z,2026-06-10T09:00Z\n")
    assert "mistyped" in project.call("import", path, "--vendor", "acme", "--series", "api").err
    claims = project.json("claims", "prepare")
    assert [each["window"] for each in claims] == ["2016-06", "2026-04", "2026-05", "2026-06"]
    assert len(project.alerts("breach")) == 4
    assert all("over three days" in " ".join(each["waits_because"]) for each in claims[1:])
    project.set_clock(DUE)
    file_due_claims(project.open())
    assert mail.messages == []


@pytest.mark.parametrize(("end", "is_held"), [("07-03T22:00", False), ("07-03T22:01", True)])
def test_the_whole_of_an_outage_is_judged_across_a_windows_end(project, end, is_held):
    project.set_clock("2026-07-10T00:00Z")
    project.import_outages(("2026-06-30T22:00Z", f"2026-{end}Z"))
    for id in (ID, "acme-uptime-2026-07"):
        assert list(missing(project, id)) == ["plausible"] * is_held


@pytest.mark.parametrize(("minutes", "is_held"), [(60, False), (61, True)])
def test_a_persons_word_proves_no_minute(project, minutes, is_held):
    project.import_outages(HOUR)
    times = "--from", HOUR[0], "--to", f"2026-06-10T09:{minutes - 60:02}Z"
    project.json("annotate", "acme", "api", *times, "--as", "failed", "--reason", "I saw it")
    assert ("plausible" in missing(project)) == is_held


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({}, "a fully proven claim is filed unattended"),
        ({"conditions": "Paid."}, "could never file unattended as it stands: nobody has confirmed"),
        ({"requires_ticket": True}, "could never file unattended as it stands: a person must"),
        ({"per": "resource", "evidence": "status_page"}, "could never file unattended"),
        (
            {"per": "resource", "evidence": ["api", "status_page"]},
            "files unattended, but not on status_page",
        ),
        ({"filing": None}, "could never file unattended as it stands: it has no channel"),
    ],
)
def test_check_says_in_advance_what_would_wait(project, terms, said):
    project.contract |= terms
    lines = [each["message"] for each in project.json("check") if each["subject"] == "acme uptime"]
    [line] = [each for each in lines if "unattended" in each]
    assert line.startswith(said)

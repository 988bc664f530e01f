"""No minute is asked for twice, and none is lost, whatever is renamed, deleted or put back."""

import shutil
import subprocess

import pytest
from sqlalchemy import delete

from testbed.programs import require
from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.archive.sealing import seal
from vendorwatch.claims import sending
from vendorwatch.claims.filing import file_due_claims
from vendorwatch.claims.store import get_claim
from vendorwatch.evidence.archive_stores import FolderStore, store_of
from vendorwatch.ledger.schema import claim_events
from vendorwatch.outbox import NotSent
from vendorwatch.util.errors import Unavailable

pytestmark = pytest.mark.usefixtures("mail", "june_breach")

ID = "acme-uptime-2026-06"
JUNE = ("2026-06-10T08:00Z", "2026-06-10T09:00Z")
DUE, LATER = "2026-08-29T12:00Z", "2026-08-30T12:00Z"


def run(project, time):
    project.set_clock(time)
    project.json("claims", "prepare")
    file_due_claims(deployment := project.open())
    deliver_alerts(deployment)
    return {each["id"]: each for each in project.json("claims", "list")}


def back_up(project, what):
    """Gives what puts it back."""
    project.close()
    state, backup = project.folder / ".vendorwatch", project.folder / "backup"
    shutil.copytree(state, backup)

    def put_back():
        project.close()
        if what == "ledger":
            shutil.copy2(backup / "ledger.db", state)
        elif what == "rsync":
            subprocess.run([require("rsync"), "-a", "--delete", f"{backup}/", state], check=True)
        else:
            shutil.rmtree(state)
            shutil.copytree(backup, state)

    return put_back


def rename(project, what, was):
    mapping = project.config["vendors"] if what == "vendor" else project.vendor["contracts"]
    [old] = mapping
    mapping["new"] = mapping.pop(old)
    mapping["new"].update({"was": old} if was else {})


def import_for(project, vendor, *outages):
    path = project.write("o.csv", "start,end\n" + "".join(f"{a},{b}\n" for a, b in outages))
    project.json("import", path, "--vendor", vendor, "--series", "api")


@pytest.mark.parametrize("taken", ["before the draft", "of a draft", "of an approved claim"])
@pytest.mark.parametrize(
    ("what", "why"), [("ledger", "archive shows"), ("folder", "put back"), ("rsync", "put back")]
)
def test_a_backup_that_is_put_back_sends_nothing_again(project, mail, what, why, taken):
    if taken != "before the draft":
        run(project, "2026-06-20T00:00Z")
    if taken == "of an approved claim":
        project.json("claims", "approve", ID)
    put_back = back_up(project, what)
    run(project, DUE)
    put_back()
    claim = run(project, LATER)[ID]
    assert (claim["state"], len(mail.messages)) == ("draft", 1)
    assert why in " ".join(claim["waits_because"])
    assert project.json("claims", "file", ID, "--by-hand")["state"] == "filed"
    project.set_clock("2026-09-20T00:00Z")
    project.import_outages(("2026-09-10T08:00Z", "2026-09-10T09:00Z"))
    assert run(project, "2026-11-29T00:00Z")["acme-uptime-2026-09"]["state"] == "filed"


def test_an_empty_archive_does_not_clear_a_ledger_that_was_put_back(project, mail):
    deployment = project.open()
    seal(deployment.ledger, store_of(deployment), deployment.now())
    put_back = back_up(project, "ledger")
    run(project, DUE)
    put_back()
    project.config["storage"] = {"archive": "empty"}
    assert "lacks what was sealed" in run(project, LATER)[ID]["waits_because"][-1]
    assert "lacks what was sealed" in project.call("check").out
    assert project.call("archive", "resume").code == 0
    assert "begun anew" in run(project, LATER)[ID]["waits_because"][-1]
    assert len(mail.messages) == 1


def test_a_person_is_told_of_a_repeat_before_sending(project, mail):
    run(project, "2026-06-20T00:00Z")
    put_back = back_up(project, "ledger")
    project.json("claims", "file", ID, "--reference", "T-1")
    put_back()
    assert "may have been sent already" in project.refusal("claims", "file", ID)
    assert project.json("claims", "file", ID)["state"] == "filed"


def test_a_second_ledger_on_the_same_archive_sends_nothing_again(project, mail, either_database):
    project.set_clock("2026-05-01T00:00Z")
    storage = project.config.setdefault("storage", {})
    first, second = dict(storage), {"database": "sqlite:///second.db"}
    for each in (first, second):
        project.config["storage"] = each
        project.set_clock("2026-05-01T00:00Z")
        project.open()
        project.set_clock("2026-06-11T00:00Z")
        project.import_outages(JUNE)
        run(project, "2026-06-11T00:00Z")
    racing = project.open()
    draft = get_claim(racing.ledger, ID)
    project.config["storage"] = first
    assert run(project, DUE)[ID]["state"] == "filed"
    with pytest.raises(NotSent, match="another deployment"):
        sending.register(racing, draft, is_unattended=True)
    project.config["storage"] = second
    assert (run(project, DUE)[ID]["state"], len(mail.messages)) == ("draft", 1)


def test_a_state_folder_that_is_moved_goes_on_filing(project, monkeypatch):
    project.close()
    monkeypatch.setenv("VENDORWATCH_HOME", shutil.move(".vendorwatch", "elsewhere"))
    assert run(project, DUE)[ID]["state"] == "filed"


def test_deleting_the_state_and_importing_again_sends_nothing_again(project, mail):
    project.json("claims", "prepare")
    project.json("claims", "file", ID)
    project.close()
    shutil.rmtree(".vendorwatch")
    project.import_outages(JUNE)
    assert "before vendorwatch first saw" in run(project, DUE)[ID]["waits_because"][0]
    assert len(mail.messages) == 1


@pytest.mark.parametrize(("verb", "state"), [("file", "filed"), ("withdraw", "withdrawn")])
def test_a_claim_that_was_restored_without_its_history_stays_as_it_is(project, verb, state):
    project.json("claims", "prepare")
    project.json("claims", verb, ID)
    project.open().ledger.execute(delete(claim_events))
    assert run(project, DUE)[ID]["state"] == state


def test_an_attempt_that_failed_is_no_repeat(project, mail):
    mail.faults.append("451 Try later")
    assert run(project, DUE)[ID]["waits_because"] == []
    shutil.rmtree(".vendorwatch/archive")
    assert run(project, LATER)[ID]["state"] == "filed"
    register = sorted(path.name for path in project.folder.glob(".vendorwatch/*/filings/2026-06/*"))
    assert register == ["000001.json", "000002.json"]


@pytest.mark.parametrize(
    ("method", "told"), [("get", "claim_ready"), ("put_new", "filing_problem")]
)
def test_with_no_archive_only_a_person_can_send(project, mail, monkeypatch, method, told):
    def fail(*arguments):
        raise Unavailable("the archive is not mounted")

    monkeypatch.setattr(FolderStore, method, fail)
    assert (run(project, DUE)[ID]["state"], mail.messages) == ("draft", [])
    assert "archive" in project.alerts(told)[0]["detail"]
    project.json("claims", "approve", ID)
    assert run(project, DUE)[ID]["state"] == "filed"


@pytest.mark.parametrize("what", ["vendor", "contract"])
def test_a_rename_with_was_keeps_the_draft_and_repeats_no_alert(project, mail, what):
    run(project, "2026-06-20T00:00Z")
    alerts = project.alerts()
    rename(project, what, was=True)
    [claim] = run(project, "2026-06-21T00:00Z").values()
    assert (claim["id"], claim[what], project.alerts()) == (ID, "new", alerts)
    assert (run(project, DUE)[ID]["state"], len(mail.messages)) == ("filed", 1)
    project.json("claims", "export", ID, "bundle")
    assert project.json("claims", "verify", "bundle")["verified"]


@pytest.mark.parametrize("what", ["vendor", "contract"])
def test_after_a_rename_with_was_only_the_rest_is_asked_for(project, mail, what):
    project.json("claims", "prepare")
    project.json("claims", "file", ID)
    rename(project, what, was=True)
    project.set_clock("2026-06-21T00:00Z")
    import_for(
        project, *project.config["vendors"], JUNE, ("2026-06-20T00:00Z", "2026-06-20T09:00Z")
    )
    asked = {id: (each["state"], each["amount"]) for id, each in run(project, DUE).items()}
    assert asked == {ID: ("filed", "1200.00"), f"{ID}-supplement-1": ("filed", "1800.00")}


@pytest.mark.parametrize("what", ["vendor", "contract"])
def test_a_rename_without_was_waits_and_a_late_was_joins_the_two(project, mail, what):
    project.json("claims", "prepare")
    project.json("claims", "file", ID)
    rename(project, what, was=False)
    import_for(project, *project.config["vendors"], JUNE)
    [double] = [each for id, each in run(project, DUE).items() if id != ID]
    assert f"{ID} already asked for some of these outages" in double["waits_because"]
    (project.vendor if what == "vendor" else project.contract)["was"] = {"vendor": "acme"}.get(
        what, "uptime"
    )
    assert run(project, LATER)[double["id"]]["state"] == "withdrawn"
    assert len(mail.messages) == 1


def test_another_zone_does_not_ask_for_the_same_minutes_in_the_next_window(project, mail):
    project.set_clock("2026-07-01T00:00Z")
    project.import_outages(("2026-06-30T20:00Z", "2026-06-30T22:00Z"))
    project.json("claims", "prepare")
    project.json("claims", "file", ID)
    project.contract["timezone"] = "Asia/Tokyo"
    july = run(project, "2026-09-29T00:00Z")["acme-uptime-2026-07"]
    assert f"{ID} already asked for some of these outages" in july["waits_because"]


def test_two_contracts_in_force_and_two_vendors_each_ask_for_their_own(project, mail):
    project.set_clock("2026-05-02T00:00Z")
    project.vendor["contracts"]["premium"] = dict(project.contract)
    project.config["vendors"]["other"] = {"contracts": {"uptime": dict(project.contract)}}
    project.open()
    project.set_clock("2026-06-11T00:00Z")
    import_for(project, "other", JUNE)
    assert [each["state"] for each in run(project, DUE).values()] == ["filed"] * 3


def test_a_claim_never_takes_the_id_of_another_contracts(project, mail):
    for vendor, contract, day in (("a-b", "c", "10"), ("a", "b-c", "20")):
        project.set_clock(f"2026-06-{day}T00:00Z")
        project.config["vendors"] = {vendor: {"contracts": {contract: project.contract}}}
        project.open()
        project.set_clock(f"2026-06-{day}T12:00Z")
        import_for(project, vendor, (f"2026-06-{day}T08:00Z", f"2026-06-{day}T09:00Z"))
        claims = run(project, f"2026-06-{day}T12:00Z")
    assert {id: claims[id]["vendor"] for id in claims} == {
        "a-b-c-2026-06": "a-b",
        "a-b-c-2026-06.2": "a",
    }

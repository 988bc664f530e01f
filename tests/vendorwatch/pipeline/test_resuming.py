"""Two ledgers and one archive: a copy that has sealed, and a backup that was put back."""

import shutil
from contextlib import contextmanager

import pytest

from vendorwatch.archive.chain import read_chain
from vendorwatch.archive.format import manifest_key
from vendorwatch.archive.sealing import is_behind, resume_archive, seal
from vendorwatch.claims.filing import file_due_claims
from vendorwatch.evidence.archive_stores import FolderStore, store_of
from vendorwatch.evidence.validation import validate_new_evidence
from vendorwatch.pipeline.retention import prune_observations
from vendorwatch.util.errors import Unavailable

pytestmark = pytest.mark.slow

JUNE = "acme-uptime-2026-06"
OUTAGE = ("2026-06-10T08:00Z", "2026-06-10T09:00Z")


@pytest.fixture(autouse=True)
def shared(project):
    project.set_clock("2026-07-02T00:00:00Z")
    project.config["storage"] = {"archive": "sealed", "database": "sqlite:///ledger.db"}


def seal_now(project, store=None):
    deployment = project.open()
    return seal(deployment.ledger, store or store_of(deployment), deployment.now())


def behind(project):
    deployment = project.open()
    return is_behind(deployment.ledger, store_of(deployment))


def files(project):
    found = (project.folder / "sealed").rglob("*")
    return {path: path.read_bytes() for path in found if path.is_file()}


@contextmanager
def another_ledger(project, name="other.db", *, empty=False):
    """It starts as a copy of the present one, which is afterwards as a backup put back."""
    storage = project.config["storage"]
    own, url = storage["database"], f"sqlite:///{name}"
    if not empty:
        project.json("move", "--to", url)
    storage["database"] = url
    yield
    storage["database"] = own


def resume(project, *options):
    result = project.call("archive", "resume", *options)
    assert result.code == 0, result.err
    assert not behind(project)
    assert project.json("archive", "verify")["problems"] == []
    return result.out


def facts(project):
    stated = project.statement("2026-06")
    claims = [(each["id"], each["state"]) for each in project.json("claims", "list")]
    return stated["downtime_seconds"], project.json("observations", "acme", "api"), claims


def restored(project, name="restored.db"):
    with another_ledger(project, name, empty=True):
        project.json("restore")
        assert not behind(project)
        return facts(project)


def file_june(project):
    project.json("claims", "prepare")
    project.json("claims", "file", JUNE, "--reference", "T-1")


def test_a_copy_writes_nothing_and_prunes_nothing(project, monkeypatch):
    project.config["filing_deployment"] = "production"
    project.config["storage"]["keep_observations"] = "35d"
    monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "production")
    project.observe("2026-01-10T08:00Z", "." * 10)
    validate_new_evidence(project.open().ledger, "acme")
    seal_now(project)
    project.observe("2026-01-12T08:00Z", "." * 10)
    before = files(project)
    with another_ledger(project):
        monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "laptop")
        assert seal_now(project) == prune_observations(project.open()).rows == 0
        assert "a copy may not write" in project.refusal("archive", "resume")
        with pytest.raises(Unavailable, match="this is 'laptop'"):
            store_of(project.open()).put_new("filings/1.json", b"")
        [finding] = (each for each in project.json("check") if each["subject"] == "archive")
        assert "nothing is sealed from here" in finding["message"]
    assert files(project) == before
    monkeypatch.setenv("VENDORWATCH_DEPLOYMENT", "production")
    assert (seal_now(project), prune_observations(project.open()).rows) == (1, 8)


@pytest.mark.parametrize("has_tried", [False, True])
def test_an_archive_that_a_copy_has_sealed_into_is_mended(project, overwrite, has_tried):
    project.observe("2026-06-01T08:00Z", "..")
    seal_now(project)
    with another_ledger(project):
        project.import_outages(("2026-06-03T00:00Z", "2026-06-04T00:00Z"))
        seal_now(project)
        project.json("imports", "withdraw", 1, "--reason", "a trial")
        project.observe("2026-06-05T08:00Z", "xxx")
        seal_now(project)
    project.import_outages(OUTAGE)
    project.observe("2026-06-05T08:00Z", "...")
    if has_tried:
        with pytest.raises(Unavailable, match="archive resume"):
            seal_now(project)
    assert behind(project)
    assert "archive resume" in project.json("archive", "verify", code=1)["problems"][0]
    assert "archive resume" in project.call("check").out
    store = store_of(project.open())
    chain = list(read_chain(store))
    assert "Set aside 2 manifests of another ledger, from number 2" in resume(project)
    assert "Set aside" not in resume(project)
    project.observe("2026-06-06T08:00Z", "..")
    assert seal_now(project) == (1 if has_tried else 4)
    assert project.json("archive", "verify")["problems"] == []
    assert list(read_chain(store))[:3] == chain
    assert restored(project) == facts(project)
    assert facts(project)[0] == 3600


def test_a_ledger_on_postgresql_is_mended(project, postgres):
    project.config["storage"]["database"] = postgres.new_database()
    project.import_outages(OUTAGE)
    with another_ledger(project):
        project.observe("2026-06-05T08:00Z", "..")
        project.import_outages(("2026-06-11T08:00Z", "2026-06-11T08:10Z"))
        file_june(project)
        seal_now(project)
        lost = facts(project)
    with pytest.raises(Unavailable):
        seal_now(project)
    resume(project, "--take-evidence")
    seal_now(project)
    assert facts(project) == restored(project) == lost


def test_a_copy_that_seals_again_during_the_mending_is_set_aside_whole(project, monkeypatch):
    with another_ledger(project):
        project.observe("2026-06-05T08:00Z", "xx")
        seal_now(project)
        project.observe("2026-06-06T08:00Z", "xx")
        copy = project.open()
    project.observe("2026-06-07T08:00Z", "..")
    with pytest.raises(Unavailable):
        seal_now(project)
    put_new = FolderStore.put_new

    def overtaken(store, key, content):
        if key == manifest_key(2):
            monkeypatch.setattr(FolderStore, "put_new", put_new)
            seal(copy.ledger, store, copy.now())
        return put_new(store, key, content)

    monkeypatch.setattr(FolderStore, "put_new", overtaken)
    assert project.call("archive", "resume").code == 1
    assert behind(project)
    resume(project)
    assert restored(project) == facts(project)
    assert len(facts(project)[1]) == 2


def test_two_ledgers_that_mend_in_turn_each_restore_their_own(project):
    project.observe("2026-06-01T08:00Z", "..")
    seal_now(project)
    project.json("move", "--to", "sqlite:///other.db")
    project.observe("2026-06-02T08:00Z", "...")
    seal_now(project)
    with another_ledger(project, empty=True):
        project.observe("2026-06-03T08:00Z", "xxxx")
        resume(project)
        seal_now(project)
        assert restored(project, "first.db") == facts(project)
    resume(project)
    assert restored(project, "second.db") == facts(project)
    assert len(facts(project)[1]) == 5


def test_a_day_is_pruned_against_its_own_parts_and_not_a_copys(project):
    project.config["storage"]["keep_observations"] = "35d"
    with another_ledger(project):
        project.observe("2026-01-10T08:00:30Z", "x" * 10)
        seal_now(project)
    own = project.observe("2026-01-10T08:00Z", "." * 10)
    resume(project)
    validate_new_evidence(project.open().ledger, "acme")
    seal_now(project)
    done = prune_observations(project.open())
    assert (done.rows, done.problems) == (8, [])
    assert facts(project)[1] == [each.to_json() for each in own]


@pytest.mark.parametrize("backup", ["empty", "with the evidence", "with the approved claim"])
def test_a_claim_that_was_filed_after_a_backup_is_adopted_and_not_sent_again(project, mail, backup):
    if backup != "empty":
        project.import_outages(OUTAGE)
        seal_now(project)
    if backup == "with the approved claim":
        project.json("claims", "prepare")
        project.json("claims", "approve", JUNE)
    with another_ledger(project):
        project.import_outages(OUTAGE)
        project.json("claims", "prepare")
        filed = project.json("claims", "file", JUNE)
        project.json("claims", "export", JUNE, "sent")
        seal_now(project)
    project.import_outages(OUTAGE)
    assert f"Adopted {JUNE}" in resume(project)
    project.json("claims", "prepare")
    assert file_due_claims(project.open()) == []
    assert len(mail.messages) == 1
    for key in ("state", "reference", "amount"):
        assert project.claim()[key] == filed[key]
    project.json("claims", "export", JUNE, "adopted")
    sent, adopted = (
        {path.name: path.read_bytes() for path in (project.folder / name).rglob("*.*")}
        for name in ("sent", "adopted")
    )
    assert sent == adopted != {}
    assert restored(project)[2] == [(JUNE, "filed")]


@pytest.mark.parametrize(
    ("is_filed", "there", "here", "state"),
    [
        (True, "settle", None, "paid"),
        (True, None, "settle", "paid"),
        (True, None, "withdraw", "withdrawn"),
        (True, "dispute", "settle", "paid"),
        (True, "withdraw", None, "filed"),
        (False, "hold", None, "held"),
        (False, "withdraw", None, "held"),
        (False, "approve", None, "draft"),
    ],
)
def test_a_claim_that_both_ledgers_have_never_moves_back(project, is_filed, there, here, state):
    project.import_outages(OUTAGE)
    file_june(project) if is_filed else project.json("claims", "prepare")
    with another_ledger(project):
        if there:
            project.json("claims", there, JUNE)
        project.observe("2026-06-05T08:00Z", "..")
        seal_now(project)
    if here:
        project.json("claims", here, JUNE)
    resume(project)
    assert project.claim()["state"] == state


def test_the_evidence_since_a_backup_is_taken_on_request_and_once(project):
    checks = "time,status\n2026-06-01T00:00Z,{0}\n2026-06-01T00:01Z,{0}\n".format
    project.import_text(checks("down"))
    seal_now(project)
    project.import_outages(OUTAGE)
    span = "--from", "2026-06-10T08:00Z", "--to", "2026-06-10T08:10Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our deploy")
    assert "no manifest has been set aside" in project.refusal(
        "archive", "resume", "--take-evidence"
    )
    with another_ledger(project):
        project.import_outages(("2026-06-20T00:00Z", "2026-06-21T00:00Z"))
        seal_now(project)
        for number in (1, 3):
            project.json("imports", "withdraw", number, "--reason", "the wrong file")
        project.import_text(checks("up"))
        project.observe("2026-06-12T08:00Z", ".xxxxx.")
        seal_now(project)
        downtime, observations, _ = facts(project)
    project.import_outages(("2026-06-25T00:00Z", "2026-06-25T00:01Z"))  # its import 3
    assert "--take-evidence" in resume(project)
    assert facts(project)[0] == 120 + 3000 + 60
    assert "imports 2, withdrawals 2, observations 9." in resume(project, "--take-evidence")
    assert "archive: none" in resume(project, "--take-evidence")
    seal_now(project)
    assert facts(project) == restored(project) == (downtime + 60, observations, [])
    assert downtime == 3000 + 300


def test_a_withdrawal_is_taken_for_its_own_import_across_earlier_mendings(project):
    with another_ledger(project):
        project.import_outages(("2026-06-20T00:00Z", "2026-06-21T00:00Z"))
        seal_now(project)
    project.import_outages(OUTAGE)
    resume(project)
    with another_ledger(project, empty=True):
        resume(project)
        project.json("imports", "withdraw", 1, "--reason", "the wrong file")
        seal_now(project)
    resume(project, "--take-evidence")
    assert facts(project)[0] == 3600


def test_nothing_is_mended_while_the_other_ledgers_claims_cannot_be_read(project):
    with another_ledger(project):
        project.import_outages(OUTAGE)
        file_june(project)
        seal_now(project)
    shutil.rmtree(project.folder / "sealed/state/claims")
    assert "state/claims/" in project.refusal("archive", "resume")
    assert behind(project)


def test_an_archive_that_shares_no_history_with_a_ledger_that_has_sealed_is_refused(project):
    with another_ledger(project):
        project.observe("2026-06-05T08:00Z", "xx")
        seal_now(project)
    project.config["storage"]["archive"] = "own"
    project.observe("2026-06-06T08:00Z", "..")
    seal_now(project)
    project.config["storage"]["archive"] = "sealed"
    project.observe("2026-06-07T08:00Z", "..")
    before, deployment = files(project), project.open()
    assert behind(project)
    with pytest.raises(Unavailable, match="another ledger"):
        seal_now(project)
    with pytest.raises(Unavailable, match="another ledger"):
        resume_archive(deployment.ledger, store_of(deployment))
    assert files(project) == before


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_ledger_is_not_behind_its_own_seal_that_was_cut_short(project, was_stored):
    reads = []

    class Cut(FolderStore):
        def put_new(self, key, content):
            if was_stored or key != manifest_key(4):
                super().put_new(key, content)
            if key == manifest_key(4):
                raise Unavailable("cut")
            return True

        def get(self, key):
            reads.append(key)
            return super().get(key)

    assert not behind(project)
    store = Cut(project.folder / "sealed")
    for day in (1, 2, 3):
        project.observe(f"2026-06-0{day}T08:00Z", "..")
        seal_now(project)
    project.observe("2026-06-04T08:00Z", "..")
    with pytest.raises(Unavailable):
        seal_now(project, store)
    reads.clear()
    assert not is_behind(project.open().ledger, store)
    assert reads == [manifest_key(4), manifest_key(3)]


def test_the_register_of_filings_is_left_alone(project):
    store = store_of(project.open())
    store.put_new("filings/00000001.json", b"{}")
    with another_ledger(project):
        project.observe("2026-06-05T08:00Z", "xx")
        seal_now(project)
    project.observe("2026-06-06T08:00Z", "..")
    resume(project)
    seal_now(project)
    assert restored(project) == facts(project)
    assert store.get("filings/00000001.json") == b"{}"


@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_archive_is_the_default_one(project, blank):
    project.config["storage"]["archive"] = blank
    project.observe("2026-06-05T08:00Z", "..")
    seal_now(project)
    found = list(project.folder.rglob("manifests"))
    assert found == [project.open().folders.state / "archive/manifests"]

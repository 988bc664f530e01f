import json
import shutil
from datetime import timedelta

import pytest
from sqlalchemy import event, func, select

from vendorwatch.archive import pruning
from vendorwatch.archive.format import manifest_key
from vendorwatch.archive.sealing import seal
from vendorwatch.clock import note_path, note_the_time
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.observations import CONTROLS, Stream, latest_of, records_of
from vendorwatch.evidence.pruned_days import OutOfReach
from vendorwatch.evidence.validation import validate_new_evidence
from vendorwatch.ledger import schema
from vendorwatch.pipeline.passes import measure_changed, prepare_changed
from vendorwatch.pipeline.retention import prune_observations
from vendorwatch.sla.spans import Span
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.instants import from_iso

pytestmark = pytest.mark.slow

API = Stream("acme", "api", "main")
MARCH = "acme-uptime-2026-03"
CHECKS = "time,status\n" + "".join(f"2026-03-20T08:{n:02}Z,down\n" for n in range(30))


@pytest.fixture(autouse=True)
def in_june(project):
    """March could be claimed until the end of May, and April until the end of June."""
    project.set_clock("2026-06-12T12:00:00Z")
    project.config.setdefault("storage", {})["keep_observations"] = "35d"


@pytest.fixture
def either_database(either_database, project):
    project.config["storage"]["keep_observations"] = "35d"


def settle(project):
    deployment = project.open()
    for _ in range(2):  # what is quarantined changes its day again
        validate_new_evidence(deployment.ledger, "acme")
    seal(deployment.ledger, store_of(deployment), deployment.now())


def prune(project, **options):
    return prune_observations(project.open(), **options)


def settle_and_prune(project):
    settle(project)
    done = prune(project)
    assert done.problems == []
    return done.rows


def in_ledger(project):
    return project.open().ledger.value(select(func.count()).select_from(schema.observations))


def in_archive(project):
    bodies = project.open().ledger.rows(select(schema.manifests.c.body))
    parts = (part for (body,) in bodies for part in json.loads(body)["parts"])
    return sum(part["rows"] for part in parts if part["key"].startswith("observations/"))


def first_part(project):
    manifest = json.loads(store_of(project.open()).get(manifest_key(1)))
    return next(p["key"] for p in manifest["parts"] if p["key"].startswith("observations/"))


def everything(project):
    project.json("claims", "prepare")
    return [
        project.statement("2026-03"),
        project.json("observations", "acme", "api"),
        project.json("claims", "show", MARCH),
        project.open().ledger.rows(select(schema.claims)),
        project.alerts(),
    ]


@pytest.fixture
def march(project):
    """An outage over midnight, rows that are odd in several ways, and a withdrawn import."""
    sure = {"corroborated": True, "settings_hash": "s1"}
    project.observe("2026-03-10T23:00Z", "." * 20 + "x" * 70 + "?" + "." * 20, **sure)
    project.observe("2026-03-11T09:00Z", "...", measurements='{"b": 1, "a": 2}')
    project.observe("2026-03-11T09:05Z", "xxx", seconds=-1.0)
    project.observe("2026-03-11T09:10Z", "...", cause='"series":"other" ü')
    project.observe("2026-03-11T09:00Z", "." * 9, series="other")
    project.import_text(CHECKS.replace("down", "up"))
    settle(project)
    project.json("imports", "withdraw", 1, "--reason", "the wrong file")
    project.import_text(CHECKS)
    settle(project)


@pytest.mark.parametrize(
    ("either_database", "overwrite"), [("sqlite", "folder"), ("postgresql", "s3")], indirect=True
)
def test_pruning_changes_nothing_that_anyone_sees(project, either_database, overwrite, march):
    before, ledger = everything(project), project.open().ledger
    span = Span(from_iso("2026-03-10T23:30Z"), from_iso("2026-03-11T00:10Z"))
    read = [records_of(ledger, API, span), *(latest_of(ledger, API, n) for n in (1, 70, 999))]
    assert before[3][0].state == "expired"
    project.json("claims", "export", MARCH, "before")
    assert (in_ledger(project), prune(project).rows, in_ledger(project)) == (189, 167, 22)
    assert everything(project) == before
    assert [
        records_of(ledger, API, span),
        *(latest_of(ledger, API, n) for n in (1, 70, 999)),
    ] == read
    project.json("claims", "export", MARCH, "after")
    bundled = (project.folder / each / "SHA256SUMS" for each in ("before", "after"))
    assert len({path.read_text() for path in bundled}) == 1
    assert (settle_and_prune(project), in_archive(project)) == (0, 189)


def late_rows(project):
    project.observe("2026-03-11T00:25Z", "x" * 40)  # the first 26 repeat what is sealed


def a_late_twin(project):
    project.observe("2026-03-12T08:00Z", "x" * 9, request_id="r")
    settle_and_prune(project)
    project.observe("2026-03-12T08:04Z", "x", request_id="r", vantage="second")


def the_same_file(project):
    assert project.import_text(CHECKS)["added"] == 0
    path = project.write("other.csv", CHECKS.replace("08:10Z,down", "08:10Z,up"))
    refusal = project.refusal("import", path, "--vendor", "acme", "--series", "api")
    assert "was imported before as failed" in refusal


def a_withdrawal(project):
    project.json("imports", "withdraw", 2, "--reason", "wrong again")


def a_correction(project):
    span = "--from", "2026-03-10T23:30Z", "--to", "2026-03-10T23:40Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our deploy")


def another_measure(project):
    project.contract["measure"] = "success_rate"


def a_rename(project):
    project.vendor["probes"] = {"new": {"kind": "http", "url": "http://127.0.0.1/", "was": "api"}}
    project.contract.update(evidence=["new"], measure="success_rate")


@pytest.mark.parametrize(
    ("either_database", "change"),
    [
        *(("sqlite", each) for each in (late_rows, the_same_file, a_withdrawal, a_correction)),
        *(("sqlite", each) for each in (another_measure, a_rename)),
        *(("postgresql", each) for each in (late_rows, a_late_twin)),
    ],
    indirect=["either_database"],
)
def test_a_pruned_day_takes_a_change_as_a_whole_one_does(project, either_database, march, change):
    def outcome():
        change(project)
        rows = project.json("observations", "acme", "api")
        statement = project.statement("2026-03")
        settle_and_prune(project)
        return rows, statement, everything(project), in_archive(project)

    everything(project)
    project.json("move", "--to", "sqlite:///whole.db")
    shutil.copytree(project.folder / ".vendorwatch/archive", project.folder / "whole")
    assert prune(project).rows
    pruned = outcome()
    assert in_ledger(project) < 40
    project.config["storage"] = {"database": "sqlite:///whole.db", "archive": "whole"}
    project.vendor.pop("probes", None)
    project.contract.update(evidence=["api"], measure="uptime")
    assert pruned == outcome()
    assert in_ledger(project) >= 189


def test_sqlite_gives_no_id_out_twice(project):
    project.observe("2026-03-10T08:00Z", ".        .")
    project.observe("2026-03-10T08:01Z", "........")
    assert settle_and_prune(project) == 7
    project.observe("2026-03-10T09:00Z", "x", seconds=-1.0)
    settle(project)
    assert project.json("observations", "acme", "api")[-1]["quarantined"]
    assert in_archive(project) == 11


def test_rows_are_kept_for_good_by_default_and_never_for_under_35_days(project):
    project.observe("2026-03-10T08:00Z", "." * 9)
    del project.config["storage"]
    assert settle_and_prune(project) == 0
    project.config["storage"] = {"keep_observations": "34d"}
    assert "storage.keep_observations" in project.refusal("sla")


def test_a_day_goes_once_all_of_it_is_older_than_the_limit(project):
    for day in ("07", "08"):
        project.observe(f"2026-05-{day}T08:00Z", "." * 9, series="uncontracted")
    assert settle_and_prune(project) == 7


def test_a_day_stays_until_it_is_validated_and_sealed(project):
    project.observe("2026-03-10T08:00Z", "." * 9)
    deployment = project.open()
    seal(deployment.ledger, store_of(deployment), deployment.now())
    assert prune(project).rows == 0
    project.observe("2026-03-10T09:00Z", ".")
    validate_new_evidence(deployment.ledger, "acme")
    assert (prune(project).rows, settle_and_prune(project)) == (0, 8)


def test_a_window_holds_its_rows_and_their_margins_through_its_deadline(project):
    for day in ("03-29", "03-30", "04-10"):
        project.observe(f"2026-{day}T08:00Z", "." * 9)
    project.set_clock("2026-06-30T23:59:00Z")
    assert settle_and_prune(project) == 7
    assert prune(project).kept_for == {"acme uptime 2026-04"}
    project.set_clock("2026-07-01T00:00:00Z")
    assert prune(project).rows == 14


def test_credits_with_no_deadline_hold_their_rows_for_good(project):
    del project.contract["deadline"]
    project.observe("2026-03-10T08:00Z", "." * 9)
    assert settle_and_prune(project) == 0


@pytest.mark.parametrize("contract_is_removed", [False, True])
def test_a_claim_holds_its_rows_until_it_is_settled(project, contract_is_removed):
    project.set_clock("2026-04-02T00:00:00Z")
    project.observe("2026-03-10T08:00Z", "x" * 60)
    project.json("claims", "prepare")
    project.json("claims", "file", MARCH, "--reference", "T-1")
    project.set_clock("2027-01-01T00:00:00Z")
    if contract_is_removed:
        project.vendor["contracts"] = {}
    assert (settle_and_prune(project), prune(project).kept_for) == (0, {MARCH})
    project.json("claims", "settle", MARCH)
    assert prune(project).rows == 58


def test_a_new_outage_is_claimed_though_the_probe_last_worked_on_a_pruned_day(project):
    project.observe("2026-03-10T08:00Z", "." * 9, settings_hash="s1")
    assert settle_and_prune(project) == 7
    project.set_clock("2026-06-14T00:00Z")
    project.observe("2026-06-13T08:00Z", "x" * 60, settings_hash="s1")
    [claim] = project.json("claims", "prepare")
    assert claim["waits_because"] == []


def test_nothing_goes_whose_part_is_damaged(project, overwrite):
    for day in ("10", "12"):
        project.observe(f"2026-03-{day}T08:00Z", "." * 9)
    settle(project)
    overwrite(first_part(project), b"forged")
    done = prune(project)
    assert (done.rows, len(done.problems)) == (7, 1)
    assert "acme api on 2026-03-10 was not pruned" in done.problems[0]


def test_nothing_goes_that_differs_from_what_was_rolled_up(project):
    project.observe("2026-03-10T08:00Z", "." * 9)
    settle(project)
    project.statement("2026-03")
    table = schema.observations
    project.open().ledger.execute(table.update().where(table.c.id == 5).values(outcome="failed"))
    assert "its rows differ" in prune(project).problems[0]
    assert in_ledger(project) == 9


def test_a_lost_part_is_named_and_holds_up_no_other_window(project):
    project.observe("2026-03-10T08:00Z", "x" * 60)
    before = project.statement("2026-03")
    settle_and_prune(project)
    key = first_part(project)
    (project.folder / ".vendorwatch/archive" / key).unlink()
    assert project.statement("2026-03") == before
    project.observe("2026-03-10T09:00Z", "x")
    project.observe("2026-05-10T09:00Z", "x" * 60)
    for command in ("observations acme api", "sla --month 2026-03"):
        result = project.call(*command.split())
        assert (result.code, result.out) == (1, "")
        assert f"{key} is missing" in result.err

    deployment = project.open()
    measure_changed(deployment.contract("acme", "uptime"))
    assert [c.window_label for c in prepare_changed(deployment.contract("acme", "uptime"))] == [
        "2026-05"
    ]
    [alert] = project.alerts("run_failed")
    assert alert["title"] == "acme uptime: 2026-03 could not be measured"
    with pytest.raises(OutOfReach):
        seal(deployment.ledger, store_of(deployment), deployment.now())
    assert in_archive(project) == 120


def test_a_prune_that_is_cut_short_loses_nothing_and_is_finished_by_the_next(project, monkeypatch):
    monkeypatch.setattr(pruning, "_BATCH_ROWS", 10)
    records = project.observe("2026-03-10T08:00Z", "." * 32)
    settle(project)
    deployment, deletions = project.open(), []

    @event.listens_for(deployment.ledger.engine, "before_cursor_execute")
    def cut_at_the_second_batch(connection, cursor, sql, *rest):
        deletions.extend([sql] * sql.startswith("DELETE FROM vw_observations"))
        if len(deletions) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prune_observations(deployment)
    assert (in_ledger(project), records_of(project.open().ledger, API)) == (22, records)
    assert (prune(project).rows, records_of(project.open().ledger, API)) == (20, records)


def test_a_pass_stops_when_its_time_is_spent(project):
    for day in ("10", "12"):
        project.observe(f"2026-03-{day}T08:00Z", "." * 9)
    settle(project)
    assert [prune(project, budget=timedelta(0)).rows for _ in range(3)] == [7, 7, 0]


def test_a_pruned_ledger_is_moved_restored_and_given_a_new_archive(project, march, postgres):
    before = everything(project)
    settle_and_prune(project)
    storage, database = project.config["storage"], postgres.new_database()
    project.json("move", "--to", database)
    storage["database"] = database
    assert everything(project) == before

    (project.folder / ".vendorwatch/archive").rename(project.folder / "moved")
    with pytest.raises(Unavailable, match="archive verify"):
        records_of(project.open().ledger, API)
    storage["archive"] = "moved"
    project.json("archive", "verify")
    assert everything(project) == before

    storage["database"] = "sqlite:///restored.db"
    assert project.json("restore")["observations"] == 189
    assert project.json("observations", "acme", "api") == before[1]
    assert settle_and_prune(project) > 150
    assert project.json("observations", "acme", "api") == before[1]


def test_the_controls_rows_are_pruned_too(project):
    project.observe("2026-03-10T08:00Z", "." * 20, vendor=CONTROLS, series="control-1")
    assert settle_and_prune(project) == 18


def test_nothing_is_pruned_by_a_clock_that_is_in_doubt(project):
    project.observe("2026-05-10T08:00Z", "." * 20)
    settle(project)
    note_the_time(project.open())
    project.set_clock("2027-06-12T12:00:00Z")
    assert prune(project).rows == 0
    note_path(project.open()).unlink()
    assert prune(project).rows == 18


def test_pruned_checks_are_not_imported_again_after_a_rename(project):
    project.import_text(CHECKS)
    assert settle_and_prune(project) > 0
    project.config["vendors"] = {"apex": project.vendor | {"was": "acme"}}
    path = project.write("again.csv", CHECKS)
    assert project.json("import", path, "--vendor", "apex", "--series", "api")["added"] == 0

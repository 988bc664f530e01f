import pytest

from vendorwatch.archive.sealing import seal
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.observations import Stream, latest_by, latest_of
from vendorwatch.evidence.validation import quarantined_in, validate_new_evidence
from vendorwatch.pipeline.retention import prune_observations
from vendorwatch.sla.spans import Span

CHECKS = "time,status\n" + "".join(
    f"2026-06-10T08:{n:02}Z,{'down' if 5 <= n < 55 else 'up'}\n" for n in range(60)
)
OUTAGES = "start,end\n2026-06-10T08:00Z,2026-06-10T10:00Z\n"
COUNTS = "time,requests,errors\n" + "".join(f"2026-06-10T08:{n:02}Z,100,40\n" for n in range(60))
TICKETS = (
    "id,opened,first_reply,severity\n"
    "1,2026-06-10T08:00Z,2026-06-10T12:00Z,1\n2,2026-06-11T08:00Z,2026-06-11T08:10Z,1\n"
)
EVIDENCE = {
    "checks": (CHECKS, {}),
    "counted checks": (CHECKS, {"measure": "success_rate"}),
    "outages": (OUTAGES, {}),
    "requests": (COUNTS, {"measure": "success_rate"}),
    "tickets": (TICKETS, {"measure": "response_time", "within": "1h"}),
}


@pytest.fixture(autouse=True)
def in_july(project):
    project.set_clock("2026-07-02T00:00:00Z")


def rename(project, name="apex", was="acme"):
    project.config["vendors"] = {name: project.vendor | ({"was": was} if was else {})}


def import_as(project, vendor, text):
    project.json("import", project.write("again.csv", text), "--vendor", vendor, "--series", "api")


def figures(project):
    stated = project.statement("2026-06")
    return {key: stated[key] for key in stated.keys() - {"vendor", "revision", "terms_hash"}}


@pytest.mark.parametrize("kind", EVIDENCE)
def test_a_rename_changes_no_figure_or_hash_even_if_the_file_came_again(
    project, either_database, kind
):
    text, terms = EVIDENCE[kind]
    project.contract |= terms
    project.import_text(text)
    span = "--from", "2026-06-10T08:20Z", "--to", "2026-06-10T08:21Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our deploy")
    before = figures(project)
    assert float(before["achieved_percent"]) < 99.9
    rename(project, was=None)
    import_as(project, "apex", text)
    rename(project)
    assert figures(project) == figures(project) == before
    rename(project, "zenith", was="apex")
    assert figures(project) == before
    rename(project, "zenith", was=None)
    assert figures(project) == before


def test_requests_that_came_again_in_other_stretches_count_once(project):
    project.contract["measure"] = "success_rate"
    project.import_text(COUNTS)
    before = figures(project)
    rename(project, was=None)
    halves = "2026-06-10T08:00Z,3000,1200\n2026-06-10T08:30Z,3000,1200\n"
    import_as(project, "apex", f"time,requests,errors\n{halves}")
    rename(project)
    assert figures(project) == before


def test_what_came_again_counts_once_the_first_import_is_withdrawn(project):
    project.import_text(CHECKS)
    rename(project, was=None)
    import_as(project, "apex", CHECKS.replace("08:05Z,down", "08:05Z,up"))
    rename(project)
    assert figures(project)["downtime_seconds"] == 3000
    project.json("imports", "withdraw", 1, "--reason", "the wrong file")
    assert figures(project)["downtime_seconds"] == 2940


def test_an_outage_that_spans_the_rename_is_one_outage(project, either_database):
    project.contract["min_outage"] = "8m"
    project.observe("2026-06-10T23:54Z", ".xxxxx")
    assert figures(project)["downtime_seconds"] == 0
    rename(project)
    project.observe("2026-06-11T00:00:30Z", "xxx", vendor="apex")
    assert figures(project)["downtime_seconds"] == 510
    project.observe("2026-06-11T00:03:30Z", "x.", vendor="apex")
    assert figures(project)["downtime_seconds"] == 570
    listed = project.json("observations", "apex", "api")
    assert [each["vendor"] for each in listed] == ["acme"] * 6 + ["apex"] * 5


def test_the_latest_rows_are_found_under_either_name(project):
    old = project.observe("2026-06-10T08:00Z", "..x")
    rename(project)
    deployment, stream = project.open(), Stream("apex", "api", "main")
    assert latest_by(deployment.ledger, stream, deployment.now()) == old[-1]
    [new] = project.observe("2026-06-10T08:03Z", ".", vendor="apex")
    assert latest_by(deployment.ledger, stream, deployment.now()) == new
    assert latest_of(deployment.ledger, stream, 3) == [new, old[2], old[1]]


@pytest.mark.slow
def test_rows_of_the_former_name_are_validated(project):
    project.observe("2026-06-10T08:00Z", "x", seconds=-1.0)
    rename(project)
    deployment = project.open()
    validate_new_evidence(deployment.ledger, "apex")
    assert quarantined_in(deployment.ledger, "apex", Span(0, deployment.now())).total() == 1
    assert figures(project)["downtime_seconds"] == 0


@pytest.mark.slow
def test_days_that_were_pruned_under_the_former_name_are_read_and_count_once(project):
    project.config["storage"] = {"keep_observations": "35d"}
    project.contract["measure"] = "success_rate"
    project.import_text(CHECKS)
    project.set_clock("2026-10-02T00:00:00Z")
    before, deployment = figures(project), project.open()
    validate_new_evidence(deployment.ledger, "acme")
    seal(deployment.ledger, store_of(deployment), deployment.now())
    assert prune_observations(deployment).rows > 50
    rename(project, was=None)
    import_as(project, "apex", CHECKS)
    rename(project)
    assert figures(project) == before
    assert len(project.json("observations", "apex", "api")) == 60

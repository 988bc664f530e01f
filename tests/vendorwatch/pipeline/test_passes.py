import pytest

from vendorwatch.compliance import assessment
from vendorwatch.evidence.request_counts import RequestCount, store_request_counts
from vendorwatch.pipeline.passes import measure_changed, prepare_changed
from vendorwatch.sla.spans import Span
from vendorwatch.util.instants import MINUTE, from_iso


@pytest.fixture
def assessed(project, monkeypatch):
    """Runs the two steps of a statements run, and gives the months that they assessed."""
    project.set_clock("2026-06-12T12:00:00Z")
    project.observe("2026-02-10T08:00Z", "x" * 60)  # whose claim has expired
    project.observe("2026-03-10T08:00Z", "...")
    months, gather = [], assessment.gather

    def noted(*arguments):
        months.append(arguments[4].first_day.month)
        return gather(*arguments)

    def assessed():
        months.clear()
        deployment = project.open()
        measure_changed(deployment.contract("acme", "uptime"))
        prepare_changed(deployment.contract("acme", "uptime"))
        return list(months)

    monkeypatch.setattr(assessment, "gather", noted)
    for _ in range(3):  # a claim that is drafted, or then given a reason to wait, is news too
        assessed()
    return assessed


def test_a_quiet_run_assesses_the_open_window_once_and_the_others_daily(project, assessed):
    project.observe("2026-06-12T11:00Z", "...")
    assert assessed() == [6]
    project.set_clock("2026-06-13T00:00:00Z")
    assert (assessed(), assessed()) == ([2, 3, 6, 2], [6])


def late_rows(project):
    project.observe("2026-03-11T08:00Z", "x" * 60)


def an_import(project):
    project.import_outages(("2026-03-11T08:00Z", "2026-03-11T09:00Z"))


def a_correction(project):
    span = "--from", "2026-03-11T08:00Z", "--to", "2026-03-11T09:00Z"
    project.json("annotate", "acme", "api", *span, "--as", "failed", "--reason", "we saw it")


def new_terms(project):
    project.observe("2026-03-11T08:00Z", "xx")
    measure_changed(project.open().contract("acme", "uptime"))
    project.contract.update(commitment=99.999, credits=[{"below": 99.999, "percent": 5}])


def late_counts(project):
    project.contract.update(measure="success_rate")
    measure_changed((deployment := project.open()).contract("acme", "uptime"))
    start = from_iso("2026-03-11T08:00Z")
    with deployment.ledger.transaction() as connection:
        counts = [RequestCount(Span(start, start + MINUTE), 10_000, 5000)]
        store_request_counts(connection, "acme", "api", counts, "an agent")


@pytest.mark.parametrize("news", [late_rows, an_import, a_correction, new_terms, late_counts])
def test_news_of_a_closed_window_reaches_its_claim_in_the_next_run(project, assessed, news):
    news(project)
    assessed()
    assert "2026-03" in [claim["window"] for claim in project.json("claims", "list")]


def test_a_claim_that_is_yet_to_be_filed_is_followed_by_every_run(project, assessed):
    project.observe("2026-05-10T08:00Z", "x" * 60)
    assessed(), assessed()
    assert assessed() == [6, 5]

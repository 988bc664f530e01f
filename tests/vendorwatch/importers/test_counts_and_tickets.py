from dataclasses import replace

import pytest

from vendorwatch.evidence.request_counts import (
    RequestCount,
    days_with_request_counts,
    request_counts_over,
    store_request_counts,
)
from vendorwatch.evidence.tickets import Ticket, severity_key, store_tickets, tickets_over
from vendorwatch.sla.spans import Span
from vendorwatch.util.instants import DAY, MINUTE

pytestmark = pytest.mark.usefixtures("either_database")
START = 20_000 * DAY
THAT_DAY = Span(START, START + DAY)


def test_sources_add_up_and_a_repeat_adds_nothing(project):
    ledger = project.open().ledger
    count = RequestCount(Span(START, START + MINUTE), 10, 1)
    with ledger.transaction() as connection:
        added = [store_request_counts(connection, "acme", "api", [count], s) for s in "aab"]
    assert added == [1, 0, 1]
    [total] = request_counts_over(ledger, "acme", ["api"], THAT_DAY)
    assert RequestCount.from_json(total.to_json()) == (count.span, 20, 2)
    assert days_with_request_counts(ledger, "acme", ["api"]) == [20_000]


def test_a_tickets_reply_outranks_its_absence_in_any_order(project):
    ledger = project.open().ledger
    waiting = Ticket("T-1", START, "Sev 1", None, START + 30 * MINUTE)
    answered = replace(waiting, first_reply=START + MINUTE, as_of=START + MINUTE)
    with ledger.transaction() as connection:
        assert store_tickets(connection, "acme", "support", [answered, waiting, answered]) == 2
    [ticket] = tickets_over(ledger, "acme", ["support"], THAT_DAY)
    assert Ticket.from_json(ticket.to_json()) == answered
    assert {severity_key(each) for each in (ticket.severity, "P1", "1 - Critical")} == {"1"}


def test_counts_are_imported_once_and_may_not_overlap(project):
    text = 'time,requests,errors\n2024-10-04T00:00Z,"1,000",5\n2024-10-04T00:05Z,7,0\n'
    text += "2024-10-04T01:00Z,3,3\n"
    assert [project.import_text(text)["added"] for _ in range(2)] == [3, 0]
    counts = request_counts_over(project.open().ledger, "acme", ["api"], THAT_DAY)
    assert [(each.span.length // MINUTE, *each[1:]) for each in counts] == [
        (5, 1000, 5),
        (5, 7, 0),
        (5, 3, 3),
    ]
    path = project.write("finer.csv", "time,requests,errors\n2024-10-04T00:06Z,1,0\n")
    refusal = project.refusal("import", path, "--vendor=acme", "--series=api", "--every=1m")
    assert "line 2: 2024-10-04T00:06:00Z was imported before" in refusal


def test_an_unanswered_ticket_waits_only_as_long_as_the_file_shows(project):
    project.import_text(
        "Ticket,Created at,Priority,First reply time (min)\n"
        "7,2024-10-04T08:00Z,P1,\n8,2024-10-04T09:00Z,P2,20\n"
    )
    tickets = tickets_over(project.open().ledger, "acme", ["api"], THAT_DAY)
    assert [(t.id, bool(t.first_reply), t.waited.length // MINUTE) for t in tickets] == [
        ("7", False, 80),
        ("8", True, 20),
    ]


def test_a_count_with_no_end_leaves_the_ends_of_the_others(project):
    rows = "2026-03-01T00:00Z,2026-03-01T01:00Z,100,90\n2026-03-01T01:00Z,,10,0\n"
    report = project.import_text(f"time,end,requests,errors\n{rows}", "--every", "5m")
    assert [row["end"][11:16] for row in report["sample"]] == ["01:00", "01:05"]

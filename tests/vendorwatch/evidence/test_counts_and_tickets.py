from dataclasses import replace

import pytest

from vendorwatch.evidence.request_counts import (
    RequestCount,
    days_with_request_counts,
    request_counts_over,
    store_request_counts,
)
from vendorwatch.evidence.tickets import Ticket, severity_key, store_tickets, tickets_over
from vendorwatch.instants import DAY, MINUTE
from vendorwatch.sla.spans import Span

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

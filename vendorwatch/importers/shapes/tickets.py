"""A list of support tickets: when each was opened, how severe it was, and the first reply."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from vendorwatch.evidence.tickets import Ticket, store_tickets
from vendorwatch.importers.shapes.context import ImportContext, Importing
from vendorwatch.importers.shapes.timed_rows import batches
from vendorwatch.importers.tables.cells import is_blank
from vendorwatch.ledger import schema
from vendorwatch.sla.spans import Span
from vendorwatch.util.formatting import moment, plural
from vendorwatch.util.instants import Instant, iso

_WAIT = re.compile(r"\d{1,4}([.,]\d+)?|\d+:\d\d:\d\d|\d[\d.]* ?[A-Za-z][^:/-]*")


@dataclass
class Tickets:
    tickets: list[Ticket]
    shape: str = "tickets"

    def __len__(self) -> int:
        return len(self.tickets)

    @property
    def span(self) -> Span | None:
        return Span(min(t.opened for t in self.tickets), max(t.as_of for t in self.tickets))

    def totals(self) -> dict[str, int]:
        unanswered = sum(ticket.first_reply is None for ticket in self.tickets)
        return {"answered": len(self) - unanswered, "unanswered": unanswered}

    def sample(self, count: int) -> list[dict[str, Any]]:
        return [ticket.to_json() for ticket in self.tickets[:count]]

    def store(self, connection: Connection, job: Importing, import_id: int) -> int:
        vendor, series, _ = job.stream
        key = ("ticket_id", "severity", "answered", "as_of")
        known = job.before_a_rename(connection, schema.tickets, *key)
        new = [
            each
            for each in self.tickets
            if (each.id, each.severity, each.first_reply is not None, each.as_of) not in known
        ]
        return sum(
            store_tickets(connection, vendor, series, new[batch], import_id)
            for batch in batches(len(new), job)
        )


def read_tickets(reading: ImportContext) -> Tickets:
    found: dict[str, tuple[int, Ticket]] = {}
    unnamed: Counter[Instant] = Counter()
    for line, (name, opened, severity, reply, subject) in reading.rows(
        "id", "opened", "severity", "first_reply", "subject"
    ):
        try:
            at = reading.time(opened, "time of opening")
            replied = None if is_blank(reply) else _reply_time(reading, at, reply)
        except ValueError as error:
            raise reading.table.error(line, error) from None
        if not name:
            unnamed[at] += 1
            name = iso(at) + (f" ({unnamed[at]})" if unnamed[at] > 1 else "")
        name, severity, subject = map(reading.text, (name, severity, subject))
        ticket = Ticket(name, at, severity, replied, replied or at, subject)
        first_line, first = found.setdefault(name, (line, ticket))
        if first != ticket:
            raise reading.table.error(line, f"contradicts line {first_line}, about ticket {name}")
    # The file was made no earlier than its latest time. How much later, it does not say.
    latest = max((ticket.as_of for _, ticket in found.values()), default=0)
    tickets = Tickets([t if t.first_reply else replace(t, as_of=latest) for _, t in found.values()])
    if unanswered := tickets.totals()["unanswered"]:
        reading.job.warnings.append(
            f"{plural(unanswered, 'ticket')} with no reply will count as waiting until "
            f"{moment(latest)}, the latest time in the file."
        )
    return tickets


def _reply_time(reading: ImportContext, opened: Instant, text: str) -> Instant:
    """The column holds the time of the reply, or the wait for it."""
    has_unit = reading.unit("first_reply") is not None
    if _WAIT.fullmatch(text) or (has_unit and re.fullmatch(r"[\d.,]{1,9}", text)):
        replied = reading.past(opened + round(reading.length(text, "first_reply")))
    else:
        replied = reading.time(text)
    if replied < opened:
        raise ValueError("the first reply comes before the ticket was opened")
    return replied

"""Putting new evidence through the suites, and quarantining what fails them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from sqlalchemy import select, update

from vendorwatch.evidence.ledger import Ledger, insert_new
from vendorwatch.evidence.observations import Record, Stream, mark_changed, select_records
from vendorwatch.evidence.rollups import span_of_day
from vendorwatch.evidence.schema import days, observations, quarantine
from vendorwatch.sla.spans import Span

if TYPE_CHECKING:
    from vendorwatch.evidence.suites import Validator

ROW_SUITES = ("shape", "ranges", "duplicates", "clock_order")
# A run of the suites has a fixed cost, so small days go through together.
_BATCH_ROWS = 100_000


@cache
def validator() -> "Validator":
    from vendorwatch.evidence.suites import Validator

    return Validator()


def validate_new_evidence(ledger: Ledger, vendor: str) -> list[int]:
    """Validates every day of the vendor that has changed, and returns those days."""
    due = ledger.rows(
        select(days.c.vendor, days.c.series, days.c.vantage, days.c.day, days.c.changes)
        .where(days.c.vendor == vendor, days.c.validated < days.c.changes)
        .order_by(days.c.day)
    )
    for stream_days, rows in _batches(ledger, due):
        _validate(ledger, stream_days, rows)
    return sorted({each.day for each in due})


def quarantined_in(ledger: Ledger, vendor: str, span: Span) -> Counter[str]:
    """How many rows are in quarantine, by `suite: reason`."""
    query = select(quarantine.c.reason).where(
        quarantine.c.vendor == vendor, quarantine.c.at >= span.start, quarantine.c.at < span.end
    )
    return Counter(row.reason for row in ledger.rows(query))


def _batches(ledger: Ledger, due: Sequence[Any]) -> Iterator[tuple[list[Any], list[Any]]]:
    stream_days: list[Any] = []
    rows: list[Any] = []
    for _, same_day in groupby(due, key=lambda each: each.day):
        for each in same_day:
            query = select_records(Stream(*each[:3]), span_of_day(each.day))
            query = query.add_columns(observations.c.id, observations.c.recorded_at)
            rows += ledger.rows(query)
            stream_days.append(each)
        if len(rows) >= _BATCH_ROWS:
            yield stream_days, rows
            stream_days, rows = [], []
    if stream_days:
        yield stream_days, rows


def _validate(ledger: Ledger, stream_days: list[Any], rows: list[Any]) -> None:
    rows.sort(key=lambda row: row.id)
    records = [Record._make(row[:-2]) for row in rows]
    found = validator().unsound(records, [row.recorded_at for row in rows]) if rows else ()
    bad = {position: reason for position, reason in found if not records[position].quarantined}
    with ledger.transaction() as connection:
        mark_changed(connection, ((records[each].stream, records[each].at) for each in bad))
        insert_new(
            connection,
            quarantine,
            [
                records[position].stream._asdict()
                | {"observation_id": rows[position].id, "at": rows[position].at, "reason": reason}
                for position, reason in bad.items()
            ],
        )
        for each in sorted(stream_days):
            connection.execute(
                update(days)
                .where(Stream(*each[:3]).matches(days), days.c.day == each.day)
                .values(validated=each.changes)
            )

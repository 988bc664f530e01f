"""Putting a pruned day's rows back into the ledger, before anything about the day changes."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, delete, exists, func, select

from vendorwatch.evidence.observations import Stream, archived_records
from vendorwatch.evidence.pruned_days import LOCK, PRUNED_DAYS, OutOfReach, PrunedDay, pruned_days
from vendorwatch.evidence.utc_days import span_of_day
from vendorwatch.ledger.database import Ledger, insert_new
from vendorwatch.ledger.schema import days, observations, pruned
from vendorwatch.sla.spans import Span

_IDS_A_STATEMENT = 500


@contextmanager
def whole_days(
    ledger: Ledger, stream: Stream, span: Span | None, *others: Stream
) -> Iterator[None]:
    """Within the block, the ledger holds all of the streams' rows in `span`, if there is one."""
    if span is None:
        yield
        return
    with ledger.lock(LOCK):
        for each in (stream, *others):
            for day in pruned_days(ledger, each, span):
                _bring_back(ledger, day)
        yield


def bring_back_where(
    ledger: Ledger, is_due: ColumnElement[bool]
) -> dict[tuple[str, str, int], OutOfReach]:
    """Every vantage's rows of the days that meet a condition on `days`.

    Returns the trouble with each that the archive could not give, by vendor, series and day.
    """
    same_day = (days.c[name] == pruned.c[name] for name in ("vendor", "series", "day"))
    query = PRUNED_DAYS.where(exists().where(is_due, *same_day))
    troubles: dict[tuple[str, str, int], OutOfReach] = {}
    if ledger.first(query.limit(1)):
        with ledger.lock(LOCK):
            for day in map(PrunedDay._make, ledger.rows(query)):
                try:
                    _bring_back(ledger, day)
                except OutOfReach as trouble:
                    troubles[day.vendor, day.series, day.day] = trouble
    return troubles


def _bring_back(ledger: Ledger, day: PrunedDay) -> None:
    stream, (start, end), table = Stream(*day[:3]), span_of_day(day.day), observations.c
    archived = archived_records(ledger, day)
    sealed_at = {each.record.at for each in archived if not each.withdrawn}
    latecomers = select(table.id, table.at).where(
        stream.matches(observations), table.at >= start, table.at < end, table.id > day.through_id
    )
    with ledger.transaction() as connection:
        # Touching the day first waits for whoever is storing rows in it, and holds off the next.
        this_day = stream.matches_day(days, day.day)
        connection.execute(days.update().where(this_day).values(changes=days.c.changes))
        # With the row that they repeat gone, the natural key could not turn these away.
        repeats = [row.id for row in connection.execute(latecomers) if row.at in sealed_at]
        for first in range(0, len(repeats), _IDS_A_STATEMENT):
            some = repeats[first : first + _IDS_A_STATEMENT]
            connection.execute(delete(observations).where(table.id.in_(some)))
        # Negative ids lie below every mark of progress, so none is validated or sealed again.
        lowest = min(0, connection.scalar(select(func.min(table.id))) or 0)
        rows = [
            record.as_row(
                id=lowest - number, recorded_at=record.at, import_id=import_id, withdrawn=withdrawn
            )
            for number, (record, import_id, withdrawn) in enumerate(archived, 1)
        ]
        insert_new(connection, observations, rows)
        connection.execute(delete(pruned).where(stream.matches_day(pruned, day.day)))

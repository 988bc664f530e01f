"""Taking one day's raw rows out of the ledger, once the archive is shown to hold them."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import delete, select, update

from vendorwatch.archive.chain import SETS_ASIDE, standing
from vendorwatch.evidence.observations import (
    CONTROLS,
    Archived,
    Record,
    Stream,
    select_records,
    withdrawn_imports,
)
from vendorwatch.evidence.pruned_days import LOCK, PrunedDay, read_part, rows_in, store_at
from vendorwatch.evidence.utc_days import span_of_day
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.schema import days, manifests, observations, pruned
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import DAY, date_of

_BATCH_ROWS = 2000

IS_FINISHED_WITH = (
    ((days.c.validated == days.c.changes) | (days.c.vendor == CONTROLS))  # which are no evidence
    & (days.c.rolled == days.c.changes)
    & (days.c.sealed == days.c.changes)
)


class Pruner:
    """Serves one pass, so that what it reads back from the archive is never old."""

    def __init__(self, ledger: Ledger, archive: str) -> None:
        self._ledger, self._archive = ledger, archive
        self._read: Callable[[str, str], list[bytes]] = lru_cache(2)(
            lambda key, sha256: read_part(store_at(ledger, archive), key, sha256)
        )

    def prune(self, stream: Stream, day: int) -> int:
        """Counts the rows that went. None go from a day with work still due."""
        ledger, this_day = self._ledger, stream.matches_day(days, day)
        with ledger.lock(LOCK):
            state = ledger.first(select(days).where(this_day, IS_FINISHED_WITH))
            if state is None:
                return 0
            note = PrunedDay(*stream, day, state.sealed_through_id, self._archive, {})
            rows = ledger.rows(
                select_records(stream, span_of_day(day), with_withdrawn=True)
                .add_columns(observations.c.id, observations.c.import_id, observations.c.withdrawn)
                .where(observations.c.id <= note.through_id)
                .order_by(observations.c.at)
            )
            try:
                parts, archived = self._read_back(note)
                spare = _spare_among(rows, archived, state.rollup["digest"])
            except Unavailable as error:
                if ledger.value(select(days.c.changes).where(this_day)) != state.changes:
                    return 0
                raise Unavailable(f"{note} was not pruned: in the archive, {error}") from None
            # The note goes first: whoever finds a row missing will find the note as well.
            with ledger.transaction() as connection:
                unchanged = update(days).where(this_day, days.c.changes == state.changes)
                if not connection.execute(unchanged.values(changes=state.changes)).rowcount:
                    return 0
                upsert(connection, pruned, **note._replace(parts=parts)._asdict(), finished=False)
            self._delete(spare)
            its_note = stream.matches_day(pruned, day)
            ledger.execute(update(pruned).where(its_note).values(finished=True))
            return len(spare)

    def _read_back(self, note: PrunedDay) -> tuple[dict[str, str], list[Archived]]:
        parts, withdrawn = {}, withdrawn_imports(self._ledger)
        archived: list[Archived] = []
        for part in self._parts[f"observations/{note.vendor}/{date_of(note.day * DAY)}"]:
            may_hold_it = note.series in part.get("series", [note.series])
            if may_hold_it and (rows := rows_in(self._read(part["key"], part["sha256"]), note)):
                parts[part["key"]] = part["sha256"]
                archived += (Archived.of(row, withdrawn) for row in rows)
        return parts, archived

    @cached_property
    def _parts(self) -> dict[str, list[dict[str, Any]]]:
        """By folder, from the manifests that have reached the archive."""
        body = manifests.c.body
        bears_on_it = body.contains('"observations/') | body.contains(f'"{SETS_ASIDE}"')
        query = select(body).where(manifests.c.stored, bears_on_it).order_by(manifests.c.number)
        found = defaultdict(list)
        for manifest in standing(json.loads(row.body) for row in self._ledger.rows(query)):
            for part in manifest["parts"]:
                found[part["key"].rpartition("/")[0]].append(part)
        return found

    def _delete(self, ids: Sequence[int]) -> None:
        for first in range(0, len(ids), _BATCH_ROWS):
            some = ids[first : first + _BATCH_ROWS]
            batch = delete(observations).where(observations.c.id.in_(some))
            with self._ledger.transaction() as connection:
                began = time.monotonic()
                connection.execute(batch)
            # SQLite's writers do not queue, so the watch gets its turn only if there is a pause.
            time.sleep(time.monotonic() - began)


def _spare_among(rows: Sequence[Any], archived: list[Archived], rolled_up: str | None) -> list[int]:
    """The ids of the rows that can go. Refuses unless the day would read as it was rolled up."""
    sealed, landmarks = set(archived), _landmarks(rows)
    after = {each.record.at: each.record for each in archived if not each.withdrawn}
    spare = []
    for row in rows:
        record = Record._make(row[:-3])
        # A row that is in quarantine, or would not come back letter for letter, is never equal.
        if row.id not in landmarks and (record, row.import_id, row.withdrawn) in sealed:
            spare.append(row.id)
        elif not row.withdrawn:
            after[record.at] = record
    present = {(each.record.at, each.import_id) for each in archived}
    records = [after[at] for at in sorted(after)]
    if any((row.at, row.import_id) not in present for row in rows):
        raise Unavailable("some of its rows are missing")
    if (digest(records) if records else None) != rolled_up:
        raise Unavailable("its rows differ from the ledger's")
    return spare


def _landmarks(rows: Sequence[Any]) -> set[int]:
    """The few rows of a day that stay for good.

    The first and last of each kind answer, without the archive, when a series began, what it said
    last, and whether its settings ever worked. The highest id stays because SQLite would give it
    out again, and a new row would then pass for one that is validated and sealed.
    """

    def one_of_each_kind(in_order: Iterable[Any]) -> Iterable[int]:
        return {
            (row.settings_hash, row.outcome, row.corroborated, row.layer, row.withdrawn): row.id
            for row in in_order
        }.values()

    highest = max((row.id for row in rows), default=0)
    return {*one_of_each_kind(rows), *one_of_each_kind(reversed(rows)), highest}

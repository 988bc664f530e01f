"""Telling a state folder from a backup of it that was put back in its place.

A folder that holds both the ledger and the archive agrees with itself, however old it is. But no
program can set a file's change time, so a copy of a file that is never written to has a new one.
"""

from pathlib import Path

from sqlalchemy import ColumnElement, func, select

from probes.guest.checkpoints import sync_folder
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.schema import state_stamps
from vendorwatch.util.instants import Instant

_ARCHIVE = ""  # in place of a folder


def check_stamp(ledger: Ledger, folder: Path, now: Instant) -> None:
    path, name = folder / "stamp", str(folder.resolve())
    if not path.exists():
        path.open("a").close()
        sync_folder(folder)
    stamp = str(path.stat().st_ctime_ns)
    known = ledger.value(select(state_stamps.c.stamp).filter_by(folder=name))
    if known != stamp:
        with ledger.transaction() as connection:
            upsert(connection, state_stamps, folder=name, stamp=stamp, put_back_at=known and now)


def put_back_at(ledger: Ledger) -> Instant | None:
    """When the ledger was last found in a folder that had been put back."""
    return _latest(ledger, state_stamps.c.folder != _ARCHIVE)


def note_lost_archive(ledger: Ledger, now: Instant) -> None:
    """Its record of filings went with it, so nothing shows any more that the ledger missed none."""
    with ledger.transaction() as connection:
        upsert(connection, state_stamps, folder=_ARCHIVE, stamp="", put_back_at=now)


def archive_lost_at(ledger: Ledger) -> Instant | None:
    return _latest(ledger, state_stamps.c.folder == _ARCHIVE)


def _latest(ledger: Ledger, which: ColumnElement[bool]) -> Instant | None:
    latest: Instant | None = ledger.value(select(func.max(state_stamps.c.put_back_at)).where(which))
    return latest

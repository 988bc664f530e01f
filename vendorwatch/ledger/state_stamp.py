"""Telling a state folder from a backup of it that was put back in its place.

A folder that holds both the ledger and the archive agrees with itself, however old it is. But no
program can set a file's change time, so a file that was put back has one that is new to the ledger.
"""

import os
from pathlib import Path

from sqlalchemy import ColumnElement, func, select

from probes.guest.checkpoints import sync_folder
from vendorwatch.ledger.database import Ledger, upsert
from vendorwatch.ledger.schema import state_stamps
from vendorwatch.util.instants import Instant

_FILE = "stamp"
_ARCHIVE = ""  # in place of a folder


def check_stamp(ledger: Ledger, folder: Path, now: Instant) -> None:
    if not (folder / _FILE).exists():
        _append(folder, "")
    if _known(ledger, folder) == _stamp(folder):
        return
    with ledger.lock(_FILE):
        known, stamp = _known(ledger, folder), _stamp(folder)
        _note(ledger, folder, stamp, **({"put_back_at": now} if known and known != stamp else {}))


def renew_stamp(ledger: Ledger, folder: Path, now: Instant) -> None:
    """At each filing, since a restore by rsync leaves alone a file that is as in the backup."""
    if _known(ledger, folder) is None:
        return
    check_stamp(ledger, folder, now)
    with ledger.lock(_FILE):
        _note(ledger, folder, "")  # so that a crash here does not pass for a restore
        _append(folder, ".")
        _note(ledger, folder, _stamp(folder))


def put_back_at(ledger: Ledger) -> Instant | None:
    """When the ledger was last found in a folder that had been put back."""
    return _latest(ledger, state_stamps.c.folder != _ARCHIVE)


def note_lost_archive(ledger: Ledger, now: Instant) -> None:
    """Its record of filings went with it, so nothing shows any more that the ledger missed none."""
    with ledger.transaction() as connection:
        upsert(connection, state_stamps, folder=_ARCHIVE, stamp="", put_back_at=now)


def archive_lost_at(ledger: Ledger) -> Instant | None:
    return _latest(ledger, state_stamps.c.folder == _ARCHIVE)


def _append(folder: Path, text: str) -> None:
    with (folder / _FILE).open("a") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    sync_folder(folder)


def _stamp(folder: Path) -> str:
    return str((folder / _FILE).stat().st_ctime_ns)


def _known(ledger: Ledger, folder: Path) -> str | None:
    query = select(state_stamps.c.stamp).filter_by(folder=str(folder.resolve()))
    known: str | None = ledger.value(query)
    return known


def _note(ledger: Ledger, folder: Path, stamp: str, **more: Instant) -> None:
    with ledger.transaction() as connection:
        upsert(connection, state_stamps, folder=str(folder.resolve()), stamp=stamp, **more)


def _latest(ledger: Ledger, which: ColumnElement[bool]) -> Instant | None:
    latest: Instant | None = ledger.value(select(func.max(state_stamps.c.put_back_at)).where(which))
    return latest

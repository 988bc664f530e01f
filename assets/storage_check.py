"""Stops a run in a container of its own from storing evidence that would vanish with it."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from assets import names
from vendorwatch.config.loading import LoadedConfig
from vendorwatch.util.errors import InputError

# Set by Dagster's launchers that give each run a container.
JOB_VARIABLE = "DAGSTER_RUN_JOB_NAME"
_MARK = "code-location"
_JOBS_THAT_SEAL = (names.HEALTH, "__ASSET_JOB")
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "lustre", "fuse.glusterfs", "fuse.ceph")


def require_lasting_storage(loaded: LoadedConfig) -> None:
    """The code location marks its state folder, so a run can tell whether it has the same one."""
    mark, job = loaded.folders.state / _MARK, os.environ.get(JOB_VARIABLE)
    if job is None:
        with suppress(OSError):
            mark.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            mark.touch()
    elif not mark.exists():
        storage = loaded.config.storage
        if storage.database is None:
            raise _would_vanish(loaded, "ledger", "`storage.database` to PostgreSQL")
        if storage.archive is None and job in _JOBS_THAT_SEAL:
            raise _would_vanish(loaded, "archive", "`storage.archive` to a bucket")
    elif (folder := _sqlite_folder(loaded)) and _is_on_the_network(folder):
        raise InputError(
            f"{loaded.path}: {folder} is on a network file system, where runs on "
            "several machines would corrupt a SQLite ledger; set `storage.database` to PostgreSQL"
        )


def _sqlite_folder(loaded: LoadedConfig) -> Path | None:
    if (database := loaded.config.storage.database) is None:
        return loaded.folders.state
    scheme, _, path = database.get_secret_value().partition(":///")
    return (loaded.folders.config / path).parent if scheme.startswith("sqlite") else None


def _is_on_the_network(folder: Path) -> bool:
    mounts = psutil.disk_partitions(all=True)
    above = [each for each in mounts if folder.resolve().is_relative_to(each.mountpoint)]
    nearest = max(reversed(above), key=lambda each: len(each.mountpoint), default=None)
    return nearest is not None and nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS)


def _would_vanish(loaded: LoadedConfig, what: str, setting: str) -> InputError:
    return InputError(
        f"{loaded.path}: the {what} would be kept in {loaded.folders.state}, which this run's "
        f"container does not share with the code location; set {setting}"
    )

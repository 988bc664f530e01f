"""Lets Dagster's SQLite storage keep its SQLAlchemy engines.

Dagster makes an engine for every query, and so opens the file and compiles the same SQL again each
time. That is most of an idle daemon's work, and no setting changes it.
"""

from functools import lru_cache
from importlib import import_module
from typing import Any

from sqlalchemy import Engine, create_engine

_STORAGES = (
    "dagster._core.storage.event_log.sqlite.sqlite_event_log",
    "dagster._core.storage.runs.sqlite.sqlite_run_storage",
    "dagster._core.storage.schedules.sqlite.sqlite_schedule_storage",
)
_ALL_RUNS_EVENTS = "/index.db"
_MOST_KEPT = 8  # each run has a database of its own


def reuse_engines() -> None:
    for name in _STORAGES:
        vars(import_module(name))["create_engine"] = _engine


def _engine(url: str, poolclass: object, connect_args: dict[str, Any] | None = None) -> Engine:
    return _kept_engine(url, **connect_args or {})


@lru_cache(_MOST_KEPT)
def _kept_engine(url: str, **connect_args: Any) -> Engine:
    engine = create_engine(url, pool_size=1, max_overflow=-1, connect_args=connect_args)
    # The event log disposes of its engine after each query. For a run's own database it must:
    # closing it moves the new events into the file that an open run page is watching.
    if url.endswith(_ALL_RUNS_EVENTS):
        vars(engine)["dispose"] = lambda: None
    return engine

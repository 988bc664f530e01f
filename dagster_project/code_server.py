"""Dagster's code server as `vendorwatch up` runs it.

One thread of the server marks crashed runs as failed, and ends the server when it is told to end.
Its first error, as on a full disk, would end that thread for good.
"""

import logging
import time
from importlib.metadata import entry_points

from dagster._grpc.server import DagsterApiServer

_RETRY_SECONDS = 5

_log = logging.getLogger(__name__)
_close_crashed_runs = DagsterApiServer._check_for_orphaned_runs


def keep_closing_crashed_runs() -> None:
    DagsterApiServer._check_for_orphaned_runs = _try_to_close  # type: ignore[method-assign]


def _try_to_close(self: DagsterApiServer) -> None:
    try:
        _close_crashed_runs(self)
    except Exception as error:
        _log.warning("A crashed run cannot be marked as failed yet: %s", type(error).__name__)
        time.sleep(_RETRY_SECONDS)


def main() -> None:
    keep_closing_crashed_runs()
    entry_points(group="console_scripts")["dagster"].load()()

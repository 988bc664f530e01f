"""Writes observations to the ledger, and raises the alerts that they call for."""

import logging
from collections.abc import Sequence

from sqlalchemy.exc import DBAPIError

from probes.observation import Observation
from vendorwatch.alerts.outages import follow_series
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record, store
from vendorwatch.watch.spool import Spool

_log = logging.getLogger(__name__)


def record(deployment: Deployment, observations: Sequence[Observation]) -> list[Record]:
    """Once this returns they are safe: in the ledger, or in the spool until it is back."""
    records = sorted(map(Record.of, observations), key=lambda each: each.at)
    spool = Spool(deployment)
    try:
        spool.drain(lambda earlier: _store(deployment, earlier))
        _store(deployment, records)
    except DBAPIError as error:
        if records:
            if not len(spool):
                _log.warning("Spooling to disk: %s", deployment.scrubber.clean(error.orig))
            spool.keep(records)
    return records


def _store(deployment: Deployment, records: list[Record]) -> None:
    """One transaction holds the rows and their alerts, so a crash can part neither."""
    if records:
        with deployment.ledger.transaction() as connection:
            # A batch that adds nothing was stored before, by a commit whose reply was lost.
            if store(connection, records, deployment.now()):
                follow_series(deployment, connection, records)

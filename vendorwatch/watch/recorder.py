"""Writes observations to the ledger, and raises the alerts that they call for."""

from collections.abc import Sequence

from probes.observation import Observation
from vendorwatch.alerts.outages import follow_series
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record, store


def record(deployment: Deployment, observations: Sequence[Observation]) -> list[Record]:
    """One transaction holds the rows and their alerts, so a crash can part neither."""
    records = sorted(map(Record.of, observations), key=lambda each: each.at)
    if records:
        with deployment.ledger.transaction() as connection:
            store(connection, records, deployment.now())
            follow_series(deployment, connection, records)
    return records

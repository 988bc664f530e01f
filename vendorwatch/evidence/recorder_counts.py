"""Storing what a `Recorder` has counted, from inside someone else's program."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from vendorwatch.config.names import checked_name
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.request_counts import RequestCount, store_request_counts
from vendorwatch.ledger.database import Ledger
from vendorwatch.sla.spans import Span
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import MINUTE, Instant


def store_recorded(
    vendor: str,
    series: str,
    batches: Iterable[tuple[str, Mapping[Instant, Sequence[int]]]],
    config: Path,
    database: str | None,
) -> None:
    """No connection outlives the call, so the program is free to fork."""
    try:
        checked_name(vendor), checked_name(series)
    except ValueError as error:
        raise InputError(f"the recorder's vendor or series: {error}") from None
    deployment = None if database else Deployment.open(config)
    with closing(deployment.ledger if deployment else Ledger(str(database))) as ledger:
        if deployment:
            # A program that records under the vendor's former name is still running somewhere.
            deployment.config.vendor(deployment.vendor_names.current(vendor))
        with ledger.transaction() as connection:
            for source, minutes in batches:
                counts = (RequestCount(Span(at, at + MINUTE), *n) for at, n in minutes.items())
                store_request_counts(connection, vendor, series, counts, source)

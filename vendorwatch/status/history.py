"""A vendor's incident history in the ledger. Every version of an incident is kept."""

import json
from pathlib import Path

from sqlalchemy import select

from probes.observation import Outcome
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.errors import InputError
from vendorwatch.evidence.ledger import Ledger, insert_new
from vendorwatch.evidence.periods import Period, store_periods
from vendorwatch.evidence.schema import incidents
from vendorwatch.files import MEGABYTE, read_text
from vendorwatch.hashing import digest
from vendorwatch.instants import Instant
from vendorwatch.status.incidents import Feed, Incident

MAX_FEED_BYTES = 20 * MEGABYTE


def read_feed(path: Path) -> Feed:
    from vendorwatch.status.statuspage import read_statuspage

    try:
        document = json.loads(read_text(path, MAX_FEED_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply to be a status feed") from None
    return read_statuspage(document, path)


def store_feed(ledger: Ledger, vendor: str, feed: Feed, now: Instant) -> int:
    """Stores the feed whole, and counts the incidents that were new or changed."""
    rows = [
        {
            "vendor": vendor,
            "incident_id": incident.id,
            "digest": digest(incident.to_json()),
            "revised_at": incident.revised_at,
            "recorded_at": now,
            "body": incident.to_json(),
        }
        for incident in feed.incidents
    ]
    with ledger.transaction() as connection:
        if feed.covers:
            store_periods(connection, vendor, STATUS_PAGE, [Period(feed.covers, Outcome.OK)])
        return insert_new(connection, incidents, rows)


def latest_incidents(ledger: Ledger, vendor: str) -> list[Incident]:
    """The vendor's newest version of each, in order of start, whichever file came first."""
    query = select(incidents.c.incident_id, incidents.c.body).where(incidents.c.vendor == vendor)
    versions = ledger.rows(query.order_by(incidents.c.revised_at, incidents.c.id))
    latest = {row.incident_id: row.body for row in versions}
    return sorted(map(Incident.from_json, latest.values()), key=lambda each: (each.start, each.id))

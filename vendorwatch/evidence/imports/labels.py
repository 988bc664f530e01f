"""Whether a row in a list of outages is one. Some lists hold uptime and maintenance as well."""

import re
from contextlib import suppress

from probes.observation import Outcome
from vendorwatch.evidence.imports.layout import plain
from vendorwatch.evidence.imports.reading import Reading

_NO_OUTAGE = re.compile(
    r"^(planned|scheduled|degraded)|^(under |in )?maintenance|^false.?(positive|alarm)|^uptime$",
    re.I,
)
_YES_OR_NO = re.compile(r"[01]|true|false|yes|no", re.I)
_TITLES_OF_UP = {"up", "isup", "ok", "success", "available", "healthy", "probesuccess"}


def outcome_of_stretch(reading: Reading, status: str, kind: str) -> tuple[str, Outcome]:
    """With the role of the column that decides it. Any other word, such as `resolved`, is down."""
    for role, label in (("kind", kind), ("status", status)):
        if label and (outcome := _meaning(reading, role, label)) is not Outcome.FAILED:
            return role, outcome
    return "status", Outcome.FAILED


def _meaning(reading: Reading, role: str, label: str) -> Outcome:
    meanings = reading.job.options.meanings
    if label.casefold() in meanings:
        return meanings[label.casefold()]
    if _NO_OUTAGE.match(label):
        return Outcome.OK if label.lower() == "uptime" else Outcome.UNKNOWN
    if role == "kind":
        # A kind such as `Unknown` or `404` is the outage's, and does not deny it.
        plainly = {"up": Outcome.OK, "paused": Outcome.UNKNOWN}
        return plainly.get(label.lower(), Outcome.FAILED)
    # Under `status`, a 1 may as well mean that the outage is closed.
    says_up = meanings or plain(reading.table.titles[role]) in _TITLES_OF_UP
    with suppress(ValueError):
        if says_up or not _YES_OR_NO.fullmatch(label):
            return reading.outcome(label)
    return Outcome.FAILED

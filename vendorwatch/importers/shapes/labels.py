"""Whether a row in a list of outages is one. Some lists hold uptime and maintenance as well."""

import re
from contextlib import suppress
from dataclasses import replace

from probes.observation import Outcome
from vendorwatch.importers.shapes.context import ImportContext
from vendorwatch.importers.tables.columns import EVIDENCE
from vendorwatch.importers.tables.layout import plain

_NO_OUTAGE = re.compile(
    r"^(planned|scheduled|cancel)|maintenance|degrad|^false.?(positive|alarm)|^uptime$",
    re.I,
)
_KINDS_OF_UP = ("up", "ok", "operational", "online", "available", "healthy")
_PLAIN_KINDS = dict.fromkeys(_KINDS_OF_UP, Outcome.OK) | {"paused": Outcome.UNKNOWN}
_YES_OR_NO = re.compile(r"[01]|true|false|yes|no", re.I)
_TITLES_OF_UP = {"up", "isup", "ok", "success", "available", "healthy", "probesuccess"}


def outcome_of_stretch(reading: ImportContext, status: str, kind: str) -> tuple[str, Outcome]:
    """With the role of the column that decides it. Any other word, such as `resolved`, is down."""
    for role, label in (("kind", kind), ("status", status)):
        if label and (outcome := _meaning(reading, role, label)) is not Outcome.FAILED:
            return role, outcome
    return "status", Outcome.FAILED


def refuse_overlooked_labels(reading: ImportContext) -> None:
    """Of two columns such as `Category` and `Type`, the one that is not read may deny an outage."""
    table = reading.table
    for role in ("kind", "status"):
        if role in reading.job.options.choices.columns:
            continue
        for index in set(EVIDENCE.candidates(role, table.header)) - set(table.columns.values()):
            rival = replace(table, columns={role: index})
            for line, (label,) in rival.rows(role):
                if _NO_OUTAGE.search(label):
                    said = f"the column {rival.titles[role]!r} says {reading.text(label)!r}"
                    advice = f"choose one with --column {role}=TITLE"
                    raise table.error(line, f"{said}, but is not read; {advice}")


def _meaning(reading: ImportContext, role: str, label: str) -> Outcome:
    meanings = reading.job.options.meanings
    if label.casefold() in meanings:
        return meanings[label.casefold()]
    if _NO_OUTAGE.search(label):
        return Outcome.OK if label.lower() == "uptime" else Outcome.UNKNOWN
    if role == "kind":
        # A kind such as `Unknown` or `404` is the outage's, and does not deny it.
        return _PLAIN_KINDS.get(label.lower(), Outcome.FAILED)
    # Under `status`, a 1 may as well mean that the outage is closed.
    says_up = meanings or plain(reading.table.titles[role]) in _TITLES_OF_UP
    with suppress(ValueError):
        if says_up or not _YES_OR_NO.fullmatch(label):
            return reading.outcome(label)
    return Outcome.FAILED

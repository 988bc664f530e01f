"""The evidence bundle: a claim's letter with everything needed to recompute it."""

import csv
import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vendorwatch.claims.claim import claim_id
from vendorwatch.claims.letter import claim_letter
from vendorwatch.compliance import Assessment, statement_from
from vendorwatch.deployment import Deployment
from vendorwatch.errors import InputError
from vendorwatch.evidence.observations import Record, records_of
from vendorwatch.evidence.rollups import roll_up_all, with_margins
from vendorwatch.evidence.sources import Source
from vendorwatch.hashing import canonical_json, sha256
from vendorwatch.instants import SECOND, iso
from vendorwatch.sla.spans import Spans
from vendorwatch.sla.statement import Statement

FORMAT = 1
SUMS = "SHA256SUMS"
LETTER = "letter.txt"
_SUBJECT = "Subject: "


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, bytes]

    @classmethod
    def from_zip(cls, zipped: bytes) -> "Bundle":
        with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
            return cls({name: archive.read(name) for name in archive.namelist()})

    @property
    def subject(self) -> str:
        return self.files[LETTER].decode().partition("\n\n")[0].removeprefix(_SUBJECT)

    @property
    def letter(self) -> str:
        return self.files[LETTER].decode().partition("\n\n")[2]

    def zipped(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in sorted(self.files.items()):
                entry = zipfile.ZipInfo(name)  # undated, so the same bundle gives the same bytes
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    def write_to(self, folder: Path) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder}: not empty; a bundle needs a folder of its own")
        try:
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        except OSError as error:
            raise InputError(f"{error.filename or folder}: {error.strerror}") from None


def sums_of(files: Mapping[str, bytes]) -> bytes:
    """In the format that `sha256sum --check` reads."""
    return "".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode()


def build_bundle(deployment: Deployment, assessment: Assessment) -> tuple[Bundle, Assessment]:
    """Also returns the assessment as recomputed from the bundled rows, which the letter states.

    Evidence may have arrived since `assessment` was made.
    """
    files: dict[str, bytes] = {}
    sources, rows, listed = {}, {}, {}
    for name, source in assessment.sources.items():
        rows[name] = _records_behind(deployment, source)
        sources[name] = replace(source, rollups=roll_up_all(rows[name], source.reach))
        listed[name] = {"from": iso(source.reach.start), "to": iso(source.reach.end)}
        parts: dict[str, Iterable[Any]] = {
            "observations": rows[name],
            "periods": source.periods,
            "corrections": source.corrections,
            "incidents": source.incidents,
        }
        for part, entries in parts.items():
            if lines := "".join(f"{canonical_json(each.to_json())}\n" for each in entries):
                files[f"evidence/{name}/{part}.jsonl"] = lines.encode()
    now, statement = deployment.now(), assessment.statement
    restated = statement_from(statement.terms, statement.window, sources, now)
    assessment = replace(assessment, statement=restated, sources=sources)
    id = claim_id(assessment.vendor, assessment.contract, statement.window.label)
    subject, text = claim_letter(deployment, id, assessment, rows)
    about = {
        "format": FORMAT,
        "claim": id,
        "as_of": iso(now),
        "first_day": statement.window.first_day.isoformat(),
        "evidence": listed,
    }
    files |= {
        LETTER: f"{_SUBJECT}{subject}\n\n{text}".encode(),
        "bundle.json": _pretty(about),
        "terms.json": _pretty(assessment.applied_terms),
        "statement.json": _pretty(assessment.to_json()),
        "outages.csv": outages_csv(restated),
    }
    return Bundle(files | {SUMS: sums_of(files)}), assessment


def outages_csv(statement: Statement) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["start", "end", "seconds"])
    for span in Spans.union(outage.counted for outage in statement.outages):
        writer.writerow([iso(span.start), iso(span.end), span.length / SECOND])
    return text.getvalue().encode()


def _records_behind(deployment: Deployment, source: Source) -> list[Record]:
    records = []
    for stream in sorted({rollup.stream for rollup in source.rollups}):
        needed = Spans(with_margins(each.span) for each in source.rollups if each.stream == stream)
        for span in needed:
            records += records_of(deployment.ledger, stream, span)
    return records


def _pretty(value: object) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()

"""Recomputing a claim from its bundle alone."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from vendorwatch.claims.bundle import FORMAT, LETTER, SUMS, Bundle, outages_csv, sums_of
from vendorwatch.compliance import Assessment, statement_from
from vendorwatch.errors import InputError
from vendorwatch.evidence.observations import Record
from vendorwatch.evidence.periods import Period
from vendorwatch.evidence.rollups import roll_up_all
from vendorwatch.evidence.sources import Source
from vendorwatch.files import MEGABYTE
from vendorwatch.instants import from_iso
from vendorwatch.sla.spans import Span
from vendorwatch.sla.terms import Terms
from vendorwatch.status.incidents import Incident
from vendorwatch.words import one_line, percent

MAX_BUNDLE_BYTES = 2048 * MEGABYTE
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


def read_bundle(path: Path) -> Bundle:
    """From an exported folder, or from the zip that was filed."""
    too_large = InputError(f"{path}: larger than the limit of {MAX_BUNDLE_BYTES // MEGABYTE} MB")
    try:
        if not path.is_dir():
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BUNDLE_BYTES:
                    raise too_large
            return Bundle.from_zip(path.read_bytes())
        if not any((path / name).exists() for name in (SUMS, LETTER, "bundle.json")):
            raise InputError(f"{path}: not a claim bundle; it has no {SUMS}")
        paths = [p for p in path.rglob("*") if p.is_file() and p.name not in _LEFT_BY_FILE_MANAGERS]
        if sum(each.stat().st_size for each in paths) > MAX_BUNDLE_BYTES:
            raise too_large
        return Bundle({each.relative_to(path).as_posix(): each.read_bytes() for each in paths})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable claim bundle ({error})") from None


def verify(bundle: Bundle) -> list[str]:
    """Everything that is wrong with the bundle."""
    if problems := list(_hash_problems(bundle)):
        return problems
    try:
        return list(_arithmetic_problems(bundle))
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        return [one_line(f"the bundle cannot be recomputed: {type(error).__name__}: {error}")]


def _hash_problems(bundle: Bundle) -> Iterator[str]:
    files = {name: content for name, content in bundle.files.items() if name != SUMS}
    listed, actual = bundle.files.get(SUMS), sums_of(files)
    if listed is None:
        yield f"{SUMS} is missing"
    elif listed != actual:
        lines = set(listed.splitlines()) ^ set(actual.splitlines())
        names = {one_line(line.decode(errors="replace").partition("  ")[2]) for line in lines}
        for name in sorted(names - {""}) or [SUMS]:
            yield f"{name} does not match {SUMS}" if name in bundle.files else f"{name} is missing"


def _arithmetic_problems(bundle: Bundle) -> Iterator[str]:
    about, applied, stated = (
        json.loads(bundle.files[f"{name}.json"]) for name in ("bundle", "terms", "statement")
    )
    if about["format"] > FORMAT:
        raise InputError("this bundle was made by a newer vendorwatch; upgrade to verify it")
    terms = Terms.model_validate(applied["terms"])
    window = terms.window_holding(date.fromisoformat(about["first_day"]))
    sources = {name: _source(bundle, name, reach) for name, reach in about["evidence"].items()}
    statement = statement_from(terms, window, sources, from_iso(about["as_of"]))
    again = Assessment(
        stated["vendor"], stated["contract"], statement, sources, applied, stated["revision"]
    )
    recomputed = again.to_json()
    for key, value in stated.items():
        if recomputed.get(key) != value:
            yield one_line(
                f"{key}: the bundle states {value}, its evidence gives {recomputed.get(key)}"
            )
    if bundle.files["outages.csv"] != outages_csv(statement):
        yield "outages.csv does not follow from the evidence"
    credit = statement.credit or percent(statement.credit_share)
    for figure in (again.evidence_hash, again.terms_hash, percent(statement.achieved), credit):
        if str(figure) not in bundle.letter:
            yield f"{LETTER} does not state {figure}"


def _source(bundle: Bundle, name: str, listed: dict[str, str]) -> Source:
    def entries(part: str) -> Iterator[Any]:
        return map(json.loads, bundle.files.get(f"evidence/{name}/{part}.jsonl", b"").splitlines())

    reach = Span(from_iso(listed["from"]), from_iso(listed["to"]))
    return Source(
        reach,
        roll_up_all(map(Record.from_json, entries("observations")), reach),
        list(map(Period.from_json, entries("periods"))),
        list(map(Period.from_json, entries("corrections"))),
        list(map(Incident.from_json, entries("incidents"))),
    )

"""Statements drawn up from the ledger's evidence, and their revisions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from sqlalchemy import select

from vendorwatch.config.contract import Contract
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.ledger import upsert
from vendorwatch.evidence.schema import statements
from vendorwatch.evidence.sources import Source, gather
from vendorwatch.hashing import digest
from vendorwatch.instants import Instant, date_of
from vendorwatch.sla.statement import Statement, draw_up
from vendorwatch.sla.terms import Terms
from vendorwatch.sla.windows import Window


@dataclass(frozen=True)
class Assessment:
    """A statement, with whose it is and what it rests on."""

    vendor: str
    contract: str
    statement: Statement
    sources: Mapping[str, Source]
    applied_terms: dict[str, Any]
    revision: int = 0
    moved_by_edit: bool = False  # a config edit changed what is owed, in any revision so far

    @property
    def terms_hash(self) -> str:
        return digest(self.applied_terms)

    @property
    def evidence_hash(self) -> str:
        window = self.statement.window.span
        # Time outside the window decides whether an outage at its edge counts, so those go in too.
        outages = [(outage.began, list(outage.counted)) for outage in self.statement.outages]
        edges = [
            each for each in outages if each[0] < window.start or each[1][-1].end == window.end
        ]
        return digest([sorted(source.digest(window) for source in self.sources.values()), edges])

    @property
    def has_open_incident(self) -> bool:
        window = self.statement.window.span
        incidents = (each for source in self.sources.values() for each in source.incidents)
        return any(each.end is None and each.bears_on(window) for each in incidents)

    def to_json(self) -> dict[str, Any]:
        return {
            "vendor": self.vendor,
            "contract": self.contract,
            **self.statement.to_json(),
            "revision": self.revision,
            "terms_hash": self.terms_hash,
            "evidence_hash": self.evidence_hash,
        }


def statement_from(
    terms: Terms, window: Window, sources: Mapping[str, Source], now: Instant
) -> Statement:
    return draw_up(terms, window, {name: source.timeline for name, source in sources.items()}, now)


def assess(deployment: Deployment, vendor: str, name: str, window: Window) -> Assessment:
    """The statement from all evidence so far. It is stored, as a new revision if it is one."""
    contract = deployment.config.vendor(vendor).contracts[name]
    with deployment.ledger.lock("statements"):
        sources = gather(deployment, vendor, contract, window)
        applied = _applied_terms(deployment, vendor, contract, window)
        statement = statement_from(contract, window, sources, deployment.now())
        return _recorded(deployment, Assessment(vendor, name, statement, sources, applied))


def assess_month(deployment: Deployment, month: date | None = None) -> list[Assessment]:
    """Each contract's window that holds the month; by default, its present window."""
    found = []
    for vendor, name, contract in deployment.config.contracts():
        window = contract.window_holding(month or date_of(deployment.now(), contract.zone))
        if contract.in_force(window).length:
            found.append(assess(deployment, vendor, name, window))
    return found


def _applied_terms(
    deployment: Deployment, vendor: str, contract: Contract, window: Window
) -> dict[str, Any]:
    names = deployment.series_names[vendor]
    applied = {
        "terms": contract.as_applied_to(window),
        "evidence": sorted({names.all_of(name)[0] for name in contract.evidence}),
    }
    if STATUS_PAGE in contract.evidence:
        page = deployment.config.vendor(vendor).status_page
        applied[STATUS_PAGE] = {
            "impacts": sorted(page.impacts),
            "components": sorted(page.components),
        }
    return applied


def _recorded(deployment: Deployment, fresh: Assessment) -> Assessment:
    key = {
        "vendor": fresh.vendor,
        "contract": fresh.contract,
        "window_label": fresh.statement.window.label,
    }
    last = deployment.ledger.first(
        select(statements).filter_by(**key).order_by(statements.c.revision.desc()).limit(1)
    )
    body = fresh.to_json()
    revision, moved_by_edit = 1, False
    if last:
        edited = last.terms_hash != body["terms_hash"]
        revision = last.revision + (edited or last.evidence_hash != body["evidence_hash"])
        moved_by_edit = last.moved_by_edit or (edited and _owed(last.body) != _owed(body))
    body["revision"] = revision
    # Within a revision, the passing of time still moves the coverage, verdict and deadline.
    if not last or last.body != body:
        with deployment.ledger.transaction() as connection:
            upsert(
                connection,
                statements,
                **key,
                revision=revision,
                terms_hash=body["terms_hash"],
                evidence_hash=body["evidence_hash"],
                recorded_at=deployment.now(),
                moved_by_edit=moved_by_edit,
                body=body,
            )
    return replace(fresh, revision=revision, moved_by_edit=moved_by_edit)


def _owed(statement: dict[str, Any]) -> tuple[Any, ...]:
    if not Decimal(statement["credit_percent"] or 0):
        return ()
    return statement["credit_percent"], statement["credit_amount"], statement["currency"]

"""Whether the imports behind a claim were read with no guess, or in a way that a person accepts."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import select

from vendorwatch.claims.claim import ASKED_FOR, Claim, Purpose
from vendorwatch.claims.proof.case import Case, Gap
from vendorwatch.claims.store import claims_and_notices, filed_at
from vendorwatch.deployment import BoundContract
from vendorwatch.importers.shapes.provenance import systems_in
from vendorwatch.ledger.schema import imports, statements, withdrawals
from vendorwatch.sla.spans import Span, Spans


def guesses_behind(case: Case, name: str) -> Iterator[Gap]:
    made = _imports_of(case.contract, name)
    used = _behind(case, made)
    yield from _gaps(case.contract, name, used, made)
    for each in used:
        if other := next((o for o in made if _is_read_otherwise(each, o)), None):
            ids = sorted([each.id, other.id])
            yield Gap(
                f"imports {ids[0]} and {ids[1]} read the same file in two ways, and both count",
                "Take the wrong one out with `vendorwatch imports withdraw`.",
            )


def imports_behind(case: Case, name: str) -> list[Any]:
    return _behind(case, _imports_of(case.contract, name))


def _behind(case: Case, made: Sequence[Any]) -> list[Any]:
    used = case.down if case.statement.terms.counts_time else Spans([case.statement.window.span])
    return [each for each in made if _bears_on(each, used)]


def _is_read_otherwise(one: Any, other: Any) -> bool:
    """As when it is imported again with the right zone, and the first import stays."""
    readings = {one.reading, other.reading}
    return one.sha256 == other.sha256 and None not in readings and len(readings) == 2


def _doubts(one: Any, made: Sequence[Any]) -> list[str]:
    """Each completes "in reading it"."""
    if one.guesses is None:
        return ["no record was kept of what was guessed"]
    own = systems_in(one.reading)
    rivals = (
        f"rows of {title} {own[title]!r} were added to a series that has those of {value!r}"
        for other in made
        for title, value in systems_in(other.reading).items()
        if own.get(title, value) != value
    )
    return [*one.guesses, *islice(rivals, 1)]


def foreseen_guesses(contract: BoundContract) -> Iterator[Gap]:
    """The next file is taken to be like the last."""
    for name in contract.settings.evidence:
        made = _imports_of(contract, name)
        yield from _gaps(contract, name, [each for each in made[-1:] if each.guesses], made)


def _gaps(
    contract: BoundContract, name: str, used: Sequence[Any], made: Sequence[Any]
) -> Iterator[Gap]:
    doubtful = [each for each in used if _doubts(each, made)]
    if not doubtful or name in contract.settings.trust:
        return
    accepted = _filed_on(contract, name, made)
    for each in (each for each in doubtful if not _is_like_one_of(each, accepted)):
        how = " and ".join(_doubts(each, made))
        yield Gap(
            f"{name} comes from {each.file_name}, and in reading it, {how}",
            f"If that is right, approve one claim or set `trust: [{name}]` on the contract. If "
            f"not, run `vendorwatch imports withdraw {each.id}` and import it again.",
            name,
        )


def _is_like_one_of(made: Any, accepted: Sequence[Any]) -> bool:
    """Where no accepted reading is on record, the shape of the file is all there is to go by."""
    readings = {each.reading for each in accepted if each.reading}
    if made.reading and readings:
        return made.reading in readings
    return any(each.shape == made.shape and not each.reading for each in accepted)


def _filed_on(contract: BoundContract, name: str, made: Sequence[Any]) -> list[Any]:
    ledger = contract.deployment.ledger
    found: list[Any] = []
    for claim in claims_and_notices(ledger, vendor=contract.vendor):
        is_filed = claim.state in ASKED_FOR and claim.kind is not Purpose.NOTICE
        if is_filed and _rested_on(contract, claim, name):
            covers, when = claim.minutes, filed_at(ledger, claim) or 0
            found += (each for each in made if each.recorded_at <= when and _bears_on(each, covers))
    return found


def _rested_on(contract: BoundContract, claim: Claim, name: str) -> bool:
    """By its statement. A ledger restored from the archive has only the last revision."""
    ledger, names = contract.deployment.ledger, contract.series_names.all_of(name)
    query = select(statements).where(
        ledger.of_vendor(statements, contract.vendor),
        statements.c.window_label == claim.window_label,
        statements.c.revision >= claim.revision,
    )
    for row in ledger.rows(query.order_by(statements.c.revision)):
        if ledger.present_names(row.vendor, row.contract) == (claim.vendor, claim.contract):
            return any(each in row.body.get("series_coverage_percent", ()) for each in names)
    return False


def _imports_of(contract: BoundContract, name: str) -> Sequence[Any]:
    """Those that brought rows which still count, oldest first."""
    ledger = contract.deployment.ledger
    query = select(imports).where(
        ledger.of_vendor(imports, contract.vendor),
        imports.c.series.in_(contract.series_names.all_of(name)),
        imports.c.id.not_in(select(withdrawals.c.import_id)),
        (imports.c.added > 0) | (imports.c.ends == 0),
    )
    return ledger.rows(query.order_by(imports.c.id))


def _bears_on(made: Any, spans: Spans) -> bool:
    """The oldest ledgers did not note the time that an import covers."""
    return not made.ends or spans.touches(Span(made.starts, made.ends + 1))

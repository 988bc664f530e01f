"""A person's answers, which overrule the audit's judgements of prose."""

from collections import defaultdict

from sqlalchemy import insert, select

from probes.settings import unknown_name
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.audit.judgements import QUESTIONS, Judgement
from vendorwatch.ledger.database import Ledger
from vendorwatch.ledger.schema import overrides
from vendorwatch.status.history import latest_incidents
from vendorwatch.util.errors import InputError


def override(
    deployment: Deployment, vendor: str, incident: str, question: str, said: Judgement
) -> None:
    """`incident` may be the end of an id, as the tables show it."""
    deployment.config.vendor(vendor)
    if question not in QUESTIONS:
        raise InputError(unknown_name("question", question, list(QUESTIONS)))
    if said.answer not in QUESTIONS[question]:
        raise InputError(f"the answer to {question} is one of {', '.join(QUESTIONS[question])}")
    if not said.quote:
        raise InputError("--reason must say why")
    ids = [each.id for each in latest_incidents(deployment.ledger, vendor)]
    found = [incident] if incident in ids else [id for id in ids if id.endswith(incident)]
    if len(found) != 1:
        raise InputError(f"{vendor} has no one incident {incident!r}; `status list` has the ids")
    about = {"vendor": vendor, "incident_id": found[0], "question": question}
    answer = {"answer": said.answer, "reason": said.quote, "author": said.by}
    row = about | answer | {"recorded_at": deployment.now()}
    deployment.ledger.execute(insert(overrides).values(row))


def overrides_of(ledger: Ledger, vendor: str) -> dict[str, dict[str, Judgement]]:
    """By incident and question."""
    said: dict[str, dict[str, Judgement]] = defaultdict(dict)
    query = select(overrides).where(ledger.of_vendor(overrides, vendor))
    for row in ledger.rows(query.order_by(overrides.c.id)):
        said[row.incident_id][row.question] = Judgement(row.answer, row.reason, row.author)
    return said

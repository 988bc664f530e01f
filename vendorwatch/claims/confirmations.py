"""A person's word that a condition which the terms put in words is met."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import insert, select

from vendorwatch.deployment import BoundContract
from vendorwatch.ledger.schema import confirmations
from vendorwatch.util.errors import InputError
from vendorwatch.util.formatting import plural
from vendorwatch.util.instants import Instant, iso

EVERY_WINDOW = ""


@dataclass(frozen=True)
class Condition:
    number: int  # from 1, as the contract lists them
    text: str
    is_met: bool = False
    author: str | None = None
    note: str = ""
    at: Instant | None = None

    def to_json(self) -> dict[str, Any]:
        said = {"by": self.author, "note": self.note, "at": self.at and iso(self.at)}
        return {"number": self.number, "text": self.text, "met": self.is_met} | said


def conditions_of(contract: BoundContract, label: str = EVERY_WINDOW) -> list[Condition]:
    """The last word counts. It is about the text, so one that is reworded needs a new word."""
    if not (texts := contract.settings.conditions):
        return []
    applies = contract.owns(confirmations) & confirmations.c.window_label.in_([label, EVERY_WINDOW])
    query = select(confirmations).where(applies).order_by(confirmations.c.id)
    said = {
        row.condition: (row.met, row.author, row.note, row.recorded_at)
        for row in contract.deployment.ledger.rows(query)
    }
    return [Condition(number, text, *said.get(text, ())) for number, text in enumerate(texts, 1)]


def confirm(
    contract: BoundContract, label: str, number: int, author: str, note: str, *, met: bool = True
) -> Condition:
    deployment, texts = contract.deployment, contract.settings.conditions
    if not 1 <= number <= len(texts):
        raise InputError(
            f"{contract} has {plural(len(texts), 'condition')}, so there is no number {number}; "
            f"`vendorwatch contracts show {contract}` lists them"
        )
    clean = deployment.scrubber.clean
    row = {"window_label": label, "condition": texts[number - 1], "met": met}
    said = {"author": clean(author, 100), "note": clean(note), "recorded_at": deployment.now()}
    deployment.ledger.execute(insert(confirmations).values(contract.key | row | said))
    return conditions_of(contract, label)[number - 1]

"""What a cell says of the state. A word says it itself; a number needs a title or an option."""

import re

from probes.observation import Outcome
from vendorwatch.importers.shapes.provenance import Provenance
from vendorwatch.importers.tables.cells import outcome_of, spelling_of_status
from vendorwatch.importers.tables.layout import words_of

_TITLE_OF_UP = re.compile(
    r"(is|was|probe|check|test|result)?"
    r"(up|ok|success|successful|succeeded|pass|passed|available|healthy|online|alive|reachable)"
)
_WORD_OF_DOWN = re.compile(
    r"(is|has)?(down|fail|err|alert|alarm|outage|problem|incident|offline|timeout|timed|firing"
    r"|trigger|critical|un(avail|health|reach|succ)).*|not?"
)
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_HTTP_STATUS = re.compile(r"[2-5]\d\d|101|000")
YES_OR_NO = ("true", "false", "yes", "no")


class UnexplainedState(ValueError):
    """The message lacks the advice, which depends on the rest of the file."""


def says_up(title: str) -> bool:
    """Whether 1 and `true` can only mean up under this title."""
    return bool(_TITLE_OF_UP.fullmatch("".join(words_of(title.rpartition(".")[2]))))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(spelling_of_status(cell)))


def is_http_status(cell: str) -> bool:
    return bool(_HTTP_STATUS.fullmatch(spelling_of_status(cell)))


def state_of(
    cell: str, title: str, meanings: dict[str, Outcome], provenance: Provenance
) -> Outcome:
    """`meanings` are by `spelling_of_status`."""
    word, column = spelling_of_status(cell), f"the column {title!r}"
    if is_number(word):
        provenance.guess("numbers", f"the numbers in {column} were taken for states")
    if word in meanings:
        return meanings[word]
    words = words_of(title)
    if is_number(word) and (says_up(title) or not is_http_status(word)):
        is_no_reply = word == "0" and "http" in "".join(words)
        if not is_no_reply and not (word in ("0", "1") and says_up(title)):
            raise UnexplainedState(
                f"{column} has the number {word}, and monitors differ on what that means"
            )
    if word in YES_OR_NO and not says_up(title):
        if any(map(_WORD_OF_DOWN.fullmatch, words)):
            raise UnexplainedState(f"in {column}, {cell!r} may mean either up or down")
        provenance.guess("yes is up", f"true or yes in {column} was taken for up")
    try:
        return outcome_of(cell)
    except ValueError:
        raise UnexplainedState(f"{cell!r} is not a status that is known, in {column}") from None

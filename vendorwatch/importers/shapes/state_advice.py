"""What to tell whoever has a status that cannot be read. No advice suggests what it means."""

from itertools import islice

from vendorwatch.importers.shapes.states import YES_OR_NO, is_number, says_up
from vendorwatch.importers.tables.advice import FIRST_ROWS, advice_on_stretches, assignment
from vendorwatch.importers.tables.cells import spelling_of_status
from vendorwatch.importers.tables.table import Table

_SAID_OF_AN_INCIDENT = ("resolved", "closed", "recovered", "ended", "fixed", "solved", "completed")


def advice_on_states(table: Table, cell: str) -> str:
    rows = [cells for _, cells in islice(table.whole_rows(), FIRST_ROWS)]
    if verdict := _column_of_verdicts(table, rows):
        return f"{verdict!r} has it in words, so add --column {assignment('status', verdict)}"
    word = spelling_of_status(cell)
    if table.shape in ("checks", "changes") and not is_number(word):
        # To explain `resolved` as up would turn a list of outages into checks that passed.
        if stretches := advice_on_stretches(table.header, rows):
            return stretches
        if word in _SAID_OF_AN_INCIDENT and _is_most_of_what_is_said(table, word):
            return "if each row is an outage, add --column start=TITLE; it needs an end or duration"
    kind = "NUMBER" if is_number(word) else "WORD"
    return f"look up what each value means to the monitor, and give --means {kind}=up|down|unknown"


def _column_of_verdicts(table: Table, rows: list[list[str]]) -> str | None:
    for index in range(len(table.header)):
        is_unread = index not in table.columns.values()
        words = {spelling_of_status(cells[index].strip()) for cells in rows}
        if is_unread and says_up(table.header[index]) and words <= set(YES_OR_NO):
            return table.title(index)
    return None


def _is_most_of_what_is_said(table: Table, word: str) -> bool:
    """A log of changes has a failure for each recovery."""
    said = [event or status for _, (event, status) in islice(table.rows("event", "status"), 200)]
    return sum(spelling_of_status(each) == word for each in said) * 3 > len(said) * 2

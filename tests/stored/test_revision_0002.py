"""A ledger of revision 0002, with pruned days, must open whole in every later release."""

import pytest
from sqlalchemy import delete

from tests.stored import test_format_1
from vendorwatch.ledger import schema

SAMPLE = "revision_0002.tar.xz"


@pytest.mark.parametrize("source", ["ledger", "archive"])
def test_the_commands_say_what_they_said(project, recorded, source):
    test_format_1.test_the_commands_say_what_they_said(project, recorded, source)


def test_a_day_that_was_partly_rolled_up_goes_on(project, recorded):
    project.observe("2026-07-01T11:22Z", "xx")
    resumed = project.statement("2026-07")
    project.open().ledger.execute(delete(schema.rollup_blocks))
    project.observe("2026-07-01T11:22Z", "xx")
    assert (project.statement("2026-07"), resumed["downtime_seconds"]) == (resumed, 120)

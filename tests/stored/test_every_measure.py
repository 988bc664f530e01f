"""A ledger, its archive and its bundles, with a breach under each measure, as 774c8dc made them."""

import pytest

from tests.stored import test_format_1

SAMPLE = "every_measure.tar.xz"


@pytest.mark.parametrize("source", ["ledger", "archive"])
def test_the_statements_claims_and_hashes_are_the_same(project, recorded, source):
    if source == "archive":
        (project.folder / ".vendorwatch/ledger.db").unlink()
        project.json("restore")
        del recorded["claims list"]  # those that were not filed are held after a restore
    assert len(recorded["sla --month 2026-06"]) == 7
    for command, printed in recorded.items():
        test_format_1.assert_still_says(printed, project.json(*command.split()))


def test_the_archive_and_each_bundle_verify(project, recorded):
    assert project.json("archive", "verify")["problems"] == []
    bundles = list(project.folder.glob("bundles/*"))
    assert [project.json("claims", "verify", each)["verified"] for each in bundles] == [True] * 7


def test_a_pass_revises_no_claim(project, recorded):
    project.json("claims", "prepare")
    for claim in recorded["claims list"]:
        del claim["waits_because"]  # more proof is asked now of an import that was never filed on
    test_format_1.assert_still_says(recorded["claims list"], project.json("claims", "list"))

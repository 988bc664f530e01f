"""A ledger of revision 0003, with a renamed vendor, phases and a proof, must open whole."""

import pytest

from tests.stored import test_format_1

SAMPLE = "revision_0003.tar.xz"


@pytest.mark.parametrize("source", ["ledger", "archive"])
def test_the_commands_say_what_they_said(project, recorded, source):
    test_format_1.test_the_commands_say_what_they_said(project, recorded, source)


def test_the_archive_and_the_filed_bundle_verify(project, recorded):
    test_format_1.test_the_archive_and_the_filed_bundle_verify(project, recorded)


def test_its_register_of_filings_still_stops_a_repeat(project, recorded):
    (project.folder / ".vendorwatch/ledger.db").unlink()
    path = project.write("o.csv", "start,end\n2026-06-10T08:00Z,2026-06-10T09:00Z\n")
    project.json("import", path, "--vendor", "apex", "--series", "api")
    [claim] = project.json("claims", "prepare")
    assert "shows a filing of acme-uptime-2026-06" in " ".join(claim["waits_because"])

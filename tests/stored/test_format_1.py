"""What was stored in format 1 must open whole in every later release."""

import pytest

ID = "acme-uptime-2026-06"
SAMPLE = "format_1.tar.xz"


def assert_still_says(then, now):
    """Later releases may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_still_says(value, now[key])
    elif isinstance(then, list):
        for old, new in zip(then, now, strict=True):
            assert_still_says(old, new)
    else:
        assert now == then


@pytest.mark.parametrize("source", ["ledger", "archive"])
def test_the_commands_say_what_they_said(project, recorded, source):
    if source == "archive":
        (project.folder / ".vendorwatch/ledger.db").unlink()
        project.json("restore")
    assert len(recorded) == 4
    for command, printed in recorded.items():
        assert_still_says(printed, project.json(*command.split()))


def test_the_archive_and_the_filed_bundle_verify(project, recorded):
    assert project.json("archive", "verify")["problems"] == []
    project.json("claims", "export", ID, "bundle")
    assert project.json("claims", "verify", "bundle")["verified"]

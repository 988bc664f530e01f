"""A deployment that filed with release 774c8dc goes on filing unattended on the same series."""

import pytest

from testbed.mail import MailServer
from testbed.status_pages import import_feed, incident, statuspage
from tests.stored.test_format_1 import assert_still_says
from vendorwatch.claims.filing import file_due_claims

SAMPLE = "filed_with_revision_0002.tar.xz"


@pytest.fixture
def mailbox(monkeypatch):
    with MailServer() as server:
        monkeypatch.setenv("SMTP", server.url)
        yield server


def test_it_goes_on_filing(project, recorded, mailbox):
    assert_still_says(recorded["claims list"], project.json("claims", "list"))
    project.set_clock("2026-07-11T00:00Z")
    settings_hash = project.open().config.vendor("acme").probes["api"].settings_hash
    project.observe("2026-07-10T08:00Z", "x" * 60, settings_hash=settings_hash)
    project.import_text("start,end,zone\n2026-07-10T08:00Z,2026-07-10T09:00Z,b\n", series="monitor")
    import_feed(project, statuspage(incident("b", "2026-07-10T08:00:00Z", "2026-07-10T09:00:00Z")))
    for day in ("08-29", "09-28"):
        project.set_clock(f"2026-{day}T00:00Z")
        project.json("claims", "prepare")
        file_due_claims(project.open())
    assert sorted(each["Subject"].partition("[acme-")[2] for each in mailbox.messages) == [
        "imported-2026-06]",  # which it had drafted
        "imported-2026-07]",
        "posted-2026-07]",
        "probed-2026-07]",
    ]


def test_an_old_import_that_was_never_filed_on_waits_and_says_so(project, recorded, mailbox):
    project.json("claims", "prepare")
    [alert] = project.alerts("claim_changed")
    assert alert["title"] == "Claim acme-unfiled-2026-06 now waits for a person"
    assert "trust: [other]" in alert["detail"]

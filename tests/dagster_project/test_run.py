"""`vendorwatch run`, as a process and on the real clock."""

from datetime import UTC, datetime, timedelta

import pytest

LAST_MONTH = f"{datetime.now(UTC).replace(day=1) - timedelta(days=1):%Y-%m}"
ID = f"acme-uptime-{LAST_MONTH}"

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture
def outage_last_month(project):
    project.import_outages((f"{LAST_MONTH}-10T08:00Z", f"{LAST_MONTH}-10T09:00Z"))


def test_an_imported_outage_is_announced_once_and_filed_once_after_approval(
    project, api, slack, mail, outage_last_month
):
    project.contract["filing"]["review"] = "0s"
    slack.faults += ["drop", 429]
    assert project.run("run").code == 0
    announced = [f"acme uptime: SLA breached in {LAST_MONTH}", f"Claim {ID} is ready"]
    assert slack.titles == announced
    assert "its window closed before vendorwatch first saw the contract" in slack.posts[1]["text"]
    assert mail.messages == []

    project.json("claims", "approve", ID)
    runs = [project.start("run") for _ in range(2)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert len(mail.messages) == 1
    assert slack.titles == [*announced, f"Claim {ID} is filed"]
    assert len(project.json("observations", "acme", "api")) == 3
    state = [path for path in (project.folder / ".vendorwatch").rglob("*") if path.is_file()]
    assert [path for path in state if b"planted-secret" in path.read_bytes()] == []


def test_a_broken_archive_fails_the_run_and_costs_no_claim(project, slack, outage_last_month):
    project.config["storage"] = {"archive": str(project.write("not-a-folder", ""))}
    result = project.run("run")
    assert result.code == 1
    assert "cannot write to the archive" in result.err
    assert "Traceback" not in result.err
    assert "A run of vendorwatch_health failed" in slack.titles
    assert project.claim()["state"] == "draft"

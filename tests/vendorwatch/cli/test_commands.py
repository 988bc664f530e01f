import subprocess
import sys

import pytest

from testbed.programs import free_port

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("arguments", [["--help"], ["sla"]])
def test_the_quick_commands_import_nothing_heavy(project, api, slack, mail, arguments):
    project.vendor["driver"] = {"kind": "local"}
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))
    command = [sys.executable, "-X", "importtime", "-m", "vendorwatch", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    heavy = {
        "dagster",
        "great_expectations",
        "pandas",
        "boto3",
        "alembic",
        "slack_sdk",
        "matplotlib",
    }
    assert "typer" in imported
    assert not imported & heavy


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["probe", "acne", "api"], "unknown vendor 'acne'; did you mean 'acme'?"),
        (["probe", "acme", "apy"], "did you mean 'api'?"),
        (["observations", "acme", "apy"], "did you mean 'api'?"),
        (["sla", "--month", "2026-13"], "--month: expected a month"),
        (["watch", "--for", "10"], "--for: expected a length of time"),
        (["claims", "show", "nope"], "unknown claim 'nope'"),
        (["claims", "verify", "."], "not a claim bundle"),
        (["import", "none.csv", "--vendor", "acme", "--series", "api"], "none.csv: No such file"),
        (["sla", "--config", "none.yaml"], "none.yaml: no such file"),
    ],
)
def test_bad_input_gets_one_line(project, api, arguments, message):
    assert message in project.refusal(*arguments)


def test_a_database_that_is_down_gets_one_line_without_its_password(project):
    url = f"postgresql://me:planted-secret@127.0.0.1:{free_port()}/db"
    project.config["storage"] = {"database": url}
    refusal = project.refusal("sla")
    assert "cannot use the ledger" in refusal
    assert "planted" not in refusal


def test_check_warns_of_evidence_that_cannot_prove_uptime(project, api, mail):
    project.vendor["probes"]["api"]["every"] = "10m"
    project.contract["evidence"] = ["api", "apy"]
    warnings = " ".join(each["message"] for each in project.json("check"))
    assert "more than 5 minutes apart" in warnings
    assert "did you mean 'api'?" in warnings
    mail.stop()
    assert "mail server" in project.json("check", code=1)[-1]["message"]


def test_check_tries_a_probe_and_stores_nothing(project, api):
    api.stop()
    [tried] = [each for each in project.json("check") if each["subject"] == "acme api"]
    assert (tried["level"], "Connection refused" in tried["message"]) == ("warning", True)
    assert project.json("observations", "acme", "api") == []


def test_a_ledger_that_cannot_be_made_gets_one_line(project):
    project.config["storage"] = {"database": f"sqlite:///{project.write('file', '')}/ledger.db"}
    assert "cannot keep a ledger" in project.refusal("sla")


def test_outside_text_is_not_read_as_markup_or_escape_codes(project, api):
    api.respond = lambda handler: handler.wfile.write(b"HTTP/1.1 503 [/bold]\x1b[2J\r\n\r\n")
    shown = project.call("probe", "acme", "api").out + project.call("now").out
    assert shown.count("[/bold]") == 2
    assert "\x1b" not in shown

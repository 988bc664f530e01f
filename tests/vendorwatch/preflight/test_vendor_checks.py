"""A hosted vendor, through the commands that a user types."""

import time

import pytest

from probes.drivers.local import LocalDriver
from testbed.vendors.e2b import E2B

pytestmark = pytest.mark.slow


@pytest.fixture
def e2b(project, tmp_path, monkeypatch):
    with E2B(tmp_path / "e2b") as e2b:
        project.vendor["driver"] = e2b.settings()
        monkeypatch.setenv("E2B_API_KEY", project.vendor["driver"].pop("api_key"))
        yield e2b


def about_the_driver(project, code):
    return [each for each in project.json("check", code=code) if each["subject"] == "acme driver"]


def test_check_tries_the_key_creates_nothing_and_shows_no_secret(project, e2b, monkeypatch):
    assert about_the_driver(project, 0)[0]["message"] == "e2b accepts the credentials"
    assert e2b.calls == [e2b.search.call]
    monkeypatch.setenv("E2B_API_KEY", "a-key-that-was-revoked")
    (refused,) = about_the_driver(project, 1)
    assert "HTTP 401" in refused["message"]
    assert "*** is not a key" in refused["message"]
    assert refused["message"].endswith("(request req-1234)")


def test_check_live_runs_the_suite_and_leaves_neither_sandbox_nor_evidence(project, e2b):
    findings = project.json("check", "--live", "acme")
    trials = ["lifecycle", "commands", "pause", "port", "crash"]
    assert [(each["level"], each["subject"]) for each in findings] == [
        ("ok", f"acme {trial}") for trial in trials
    ]
    assert e2b.leftovers() == []
    assert project.json("observations", "acme", "lifecycle") == []


def test_check_live_says_what_stopped_it(project, e2b, monkeypatch):
    e2b.spoil(e2b.create_call, 429)
    (finding,) = project.json("check", "--live", "acme", code=1)
    assert finding["message"].startswith("create: HTTP 429")
    monkeypatch.delenv("E2B_API_KEY")
    assert "set E2B_API_KEY" in project.json("check", "--live", "acme", code=1)[0]["message"]
    assert "did you mean 'acme'?" in project.refusal("check", "--live", "acne")
    del project.vendor["driver"]
    assert "has no `driver`" in project.refusal("check", "--live", "acme")


def test_an_observation_keeps_the_request_id(project, e2b):
    e2b.spoil(e2b.create_call, 500)
    failed = project.json("probe", "acme", "lifecycle", code=1)
    assert (failed["outcome"], failed["request_id"]) == ("failed", "req-1234")


def test_the_time_that_a_driver_takes_to_prepare_is_not_the_vendors(project, monkeypatch):
    monkeypatch.setattr(LocalDriver, "prepare", lambda _: time.sleep(2.5))
    project.vendor |= {"driver": {"kind": "local"}, "probes": {"control_plane": {"timeout": "2s"}}}
    assert project.json("probe", "acme", "control_plane")["seconds"] < 2

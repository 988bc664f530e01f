import threading
from contextlib import contextmanager

import pytest

from testbed.slack_workspace import Workspace
from vendorwatch.server.slack import listener


@pytest.fixture
def slack(project):
    with Workspace() as workspace:
        project.config["slack"] = workspace.settings
        yield workspace


@pytest.fixture
def draft(project, slack, mail):
    """June had an hour's outage, which earns 1,200 USD. Its claim waits for approval."""
    project.contract["filing"]["approval"] = "required"
    project.set_clock("2026-05-01T00:00:00Z")
    project.open()
    project.set_clock("2026-07-02T00:00:00Z")
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))
    project.json("claims", "prepare")


@pytest.fixture
def listening(project, slack, monkeypatch):
    """The listener, in this process, so that it goes by the project's clock."""
    monkeypatch.setattr(listener, "_EVERY_SECONDS", 0.1)
    # What it prints would land in the output of any command that a test runs meanwhile.
    monkeypatch.setattr(listener, "print", lambda *_, **__: None, raising=False)

    @contextmanager
    def listen():
        stopping = threading.Event()
        thread = threading.Thread(target=listener.Listener(project.open()).run, args=[stopping])
        thread.start()
        try:
            slack.until(lambda: slack.sockets, "a connection")
            yield
        finally:
            stopping.set()
            thread.join()
            slack.cut()

    return listen

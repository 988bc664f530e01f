import os
import sys

from testbed.programs import wait_for
from testbed.web import WebServer
from vendorwatch.config.scrubber import Scrubber
from vendorwatch.server import config_reloader, dagster_session, up
from vendorwatch.server.config_reloader import ConfigReloader
from vendorwatch.server.dagster_session import DagsterSession, stop_all

LIKE_DAGSTER = """
import subprocess, sys, time
for role in ("dagster._daemon", "dagster_webserver", "from multiprocessing.spawn"):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", role])
time.sleep(60)
"""


def test_a_dead_daemon_is_noticed_and_the_run_is_spared_until_the_end():
    session = DagsterSession([sys.executable, "-c", LIKE_DAGSTER], dict(os.environ), Scrubber())

    def by_role():
        return {process.cmdline()[-1]: process for process in session.members()}

    try:
        wait_for(lambda: "from multiprocessing.spawn" in by_role(), "the run")
        assert not session.has_failed()
        by_role()["dagster._daemon"].kill()
        wait_for(session.has_failed, "the death to be noticed")
        session.kill_all_but_runs()
        assert list(by_role()) == ["from multiprocessing.spawn"]
    finally:
        stop_all([session])
    assert session.members() == []


def test_a_service_that_hangs_at_rest_has_failed(monkeypatch):
    monkeypatch.setattr(dagster_session, "_AT_REST_SECONDS", 0.5)
    session = DagsterSession([sys.executable, "-c", LIKE_DAGSTER], dict(os.environ), Scrubber())
    try:
        wait_for(session.has_failed, "the hang to be noticed")
        assert len(session.members()) > 1
    finally:
        stop_all([session])


def test_definitions_that_could_not_be_loaded_are_reloaded(project, tmp_path_factory):
    asked = []

    def respond(handler):
        asked.append(handler.rfile.read(int(handler.headers["Content-Length"])))
        handler.reply(200, b'{"__typename": "PythonError"}')

    with WebServer(respond) as ui:
        ConfigReloader(project.open(), tmp_path_factory.mktemp("private"), ui.url).catch_up()
    assert [b"reloadWorkspace" in each for each in asked] == [False, True]


def test_the_last_reap_knows_a_vendor_that_was_added(project, tmp_path_factory, monkeypatch):
    known = []
    monkeypatch.setattr(config_reloader, "reap", lambda d, **_: known.append([*d.config.vendors]))
    with WebServer() as ui:
        keeper = ConfigReloader(project.open(), tmp_path_factory.mktemp("private"), ui.url)
        project.config["vendors"]["added"] = {"driver": {"kind": "local"}}
        project.save()
        keeper.catch_up()
    project.path.write_text("vendors: [unfinished")
    keeper.reap()
    assert known == [["acme"], ["acme", "added"]]


def test_the_folder_that_dagster_drops_from_the_search_path_is_not_the_users(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/srv/drivers")
    environment = up._environment(project.open(), project.folder)
    assert environment["PYTHONPATH"].split(":")[1:] == ["/srv/drivers"]

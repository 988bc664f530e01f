import os
import sys

import pytest

from testbed.programs import wait_for
from vendorwatch.server import children
from vendorwatch.server.children import Child, stop_all

WITH_A_RUN = """
import signal, subprocess, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
subprocess.Popen(["sleep", "600"])
print("the key is hunter2", flush=True)
time.sleep(600)
"""


@pytest.fixture
def child(monkeypatch):
    monkeypatch.setattr(children, "_STOP_SECONDS", 0.2)
    command = [sys.executable, "-c", WITH_A_RUN]
    child = Child(command, dict(os.environ), lambda line: line.replace("hunter2", "***"))
    yield child
    stop_all([child])


def test_a_run_outlives_a_restart_and_nothing_outlives_a_stop(child):
    child.start()
    wait_for(lambda: len(child.members()) == 2, "the run")
    first = set(child.members())
    child.start()
    wait_for(lambda: len(child.members()) == 3, "the second run")
    assert [each.name() for each in first & set(child.members())] == ["sleep"]
    stop_all([child])
    child.start()
    assert (child.members(), child.is_running) == ({}, False)


def test_its_output_is_scrubbed_and_a_hang_is_noticed(child, monkeypatch, capsys):
    child.start()
    assert not child.is_at_rest()
    monkeypatch.setattr(children, "_AT_REST_SECONDS", 0.5)
    wait_for(child.is_at_rest, "the hang to be noticed")
    assert wait_for(lambda: capsys.readouterr().err, "its output") == "the key is ***\n"

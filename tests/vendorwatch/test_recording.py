import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from vendorwatch.evidence.request_counts import request_counts_over
from vendorwatch.recording import Recorder
from vendorwatch.sla.spans import Span


def totals(project):
    counts = request_counts_over(project.open().ledger, "acme", ["calls"], Span(0, 2**60))
    return sum(each.requests for each in counts), sum(each.errors for each in counts)


@pytest.fixture
def recorder(project):
    project.open()
    recorder = Recorder("acme", "calls")
    yield recorder
    recorder.close()


def test_no_call_is_lost_between_threads(project, recorder):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: recorder.record(ok=bool(n % 10)), range(5000)))
    assert recorder.flush(60)
    assert totals(project) == (5000, 500)


def test_only_the_vendors_faults_are_errors_and_exceptions_pass_through(project, recorder):
    refused = RuntimeError()
    refused.response = SimpleNamespace(status_code=429)
    for error in (TimeoutError(), refused, KeyError("our own bug")):
        with pytest.raises(type(error)), recorder.call():
            raise error
    with recorder.call() as call:
        call.status = 503
    recorder.record(status="not a number")
    assert recorder.flush(60)
    assert totals(project) == (3, 2)


def test_recording_goes_on_while_the_ledger_is_locked(project, recorder):
    with project.open().ledger.transaction():
        recorder.record()
        assert not recorder.flush(0.2)
        recorder.record()
    assert recorder.flush(60)
    assert totals(project) == (2, 0)


def test_calls_wait_for_a_broken_config_to_be_mended(project, recorder):
    project.path.write_text("version: [")
    recorder.record(ok=False)
    assert not recorder.flush(60)
    assert "vendorwatch.yaml" in recorder.problem
    project.save()
    assert recorder.flush(60)
    assert totals(project) == (1, 1)


def test_a_forked_child_counts_only_its_own_calls_and_exit_flushes(project):
    project.open()
    agent = (
        "import os; from vendorwatch.recording import Recorder\n"
        "recorder = Recorder('acme', 'calls'); recorder.record()\n"
        "child = os.fork(); recorder.record(ok=False)\n"
        "if child: os.wait()"
    )
    subprocess.run([sys.executable, "-c", agent], check=True)
    assert totals(project) == (3, 2)

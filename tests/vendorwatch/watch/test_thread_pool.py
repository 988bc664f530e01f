import threading

import pytest

from testbed.programs import wait_for
from vendorwatch.watch import thread_pool
from vendorwatch.watch.thread_pool import ThreadPool


def test_no_job_waits_for_one_that_hangs():
    workers, everyone = ThreadPool(), threading.Barrier(51)
    for _ in range(50):
        workers.start(everyone.wait)
    assert not workers.wait(0.05)
    everyone.wait(30)
    assert workers.wait(30)


def test_a_thread_is_used_again_and_ends_when_idle(monkeypatch):
    monkeypatch.setattr(thread_pool, "_IDLE_SECONDS", 0.05)
    workers, used = ThreadPool(), []
    for _ in range(200):
        workers.start(lambda: used.append(threading.current_thread()))
        assert workers.wait(30)
    assert len(used) == 200 and len(set(used)) < 100
    wait_for(lambda: not any(thread.is_alive() for thread in used), "the threads to end")
    workers.start(used.clear)
    assert workers.wait(30) and not used


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_job_that_raises_strands_no_other():
    workers, used = ThreadPool(), []
    workers.start(lambda: used.append(threading.current_thread()) or 1 / 0)
    assert workers.wait(30)
    used[0].join()
    workers.start(used.clear)
    assert workers.wait(30) and not used


def test_the_threads_of_a_burst_end_while_steady_work_goes_on(monkeypatch):
    monkeypatch.setattr(thread_pool, "_IDLE_SECONDS", 1)
    workers, everyone, burst = ThreadPool(), threading.Barrier(5), []
    for _ in range(5):
        workers.start(lambda: (burst.append(threading.current_thread()), everyone.wait()))

    def one_is_left():
        workers.wait(30)
        workers.start(list)
        return sum(thread.is_alive() for thread in burst) == 1

    wait_for(one_is_left, "the spare threads to end", 10)

import errno
import logging
import multiprocessing
import threading

import dagster as dg
from dagster._core.test_utils import create_run_for_test
from dagster._core.utils import FuturesAwareThreadPoolExecutor
from dagster._grpc.server import DagsterApiServer

from dagster_project import code_server
from testbed.programs import wait_for


def test_a_run_that_crashed_on_a_full_disk_is_failed_once_there_is_room(monkeypatch, caplog):
    # Undoes the replacement after the test.
    monkeypatch.setattr(
        DagsterApiServer, "_check_for_orphaned_runs", code_server._close_crashed_runs
    )
    monkeypatch.setattr(code_server, "_RETRY_SECONDS", 0)
    code_server.keep_closing_crashed_runs()

    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    crashed = multiprocessing.get_context("spawn").Process(target=int)
    crashed.start()
    crashed.join()
    ended = threading.Event()
    with dg.instance_for_test() as instance, FuturesAwareThreadPoolExecutor(1) as pool:
        run = create_run_for_test(instance, status=dg.DagsterRunStatus.STARTED)
        server = DagsterApiServer(ended, logging.getLogger(), pool, instance_ref=instance.get_ref())
        try:
            with monkeypatch.context() as disk:
                disk.setattr(dg.DagsterInstance, "handle_new_event", full_disk)
                server._executions[run.run_id] = crashed, instance.get_ref()
                server._termination_events[run.run_id] = threading.Event()
                server._shutdown_once_executions_finish_event.set()
                wait_for(lambda: "cannot be marked as failed" in caplog.text, "the first try")
            assert ended.wait(30)
            assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE
        finally:
            ended.set()
            server.cleanup()

"""A PostgreSQL server that can crash, come back and hang, on one port and one data folder."""

import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil

from testbed.postgres import running_postgres
from testbed.programs import wait_for


class FailingPostgres:
    def __init__(self, server):
        self.url = server.new_database()
        self._server = server
        port = self.url.rpartition(":")[2].partition("/")[0]
        [self._process] = [each for each in psutil.Process().children() if port in each.cmdline()]
        self._command = self._process.cmdline()
        self._options = {"cwd": f"{self._process.cwd()}/..", "user": self._process.uids().real}

    def crash(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def start(self):
        self._process = psutil.Popen(self._command, stderr=subprocess.DEVNULL, **self._options)
        wait_for(self._server.is_ready, "PostgreSQL", 120)

    @contextmanager
    def stopped(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """The kernel still accepts and acknowledges, so no TCP timeout ends a client's wait."""
        self._process.suspend()
        self._signal_children(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_children(signal.SIGCONT)
            self._process.resume()

    def _signal_children(self, number):
        for child in self._process.children():
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)


@contextmanager
def failing_postgres():
    with running_postgres() as server:
        failing = FailingPostgres(server)
        try:
            yield failing
        finally:
            failing.crash()

"""Ending a code server that another has replaced, without failing a run."""

import signal
import threading
import time
from contextlib import suppress

import psutil

_LOOK_EVERY_SECONDS = 1


def end_when_unused(server: psutil.Process) -> None:
    """Returns at once. Nobody may be able to open a new connection to the server any more.

    gRPC keeps a connection for as long as a client's calls overlap, and a server that has been told
    to end fails each run that it is asked to start. Once told, it waits for the runs that it began.
    """

    def wait_and_end() -> None:
        with suppress(psutil.NoSuchProcess):
            time.sleep(_LOOK_EVERY_SECONDS)  # a connection may still be waiting to be accepted
            while _has_clients(server):
                time.sleep(_LOOK_EVERY_SECONDS)
            server.send_signal(signal.SIGINT)

    threading.Thread(target=wait_and_end, daemon=True).start()


def _has_clients(server: psutil.Process) -> bool:
    """The listening socket has the server's address, and so does each one that it has accepted."""
    return sum(bool(each.laddr) for each in server.net_connections("unix")) > 1

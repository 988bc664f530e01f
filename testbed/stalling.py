"""Servers that never finish a reply, yet are never silent for long enough to trip a timeout."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

from testbed.proxies import listening

_OK = b"HTTP/1.1 200 OK\r\n"
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\x03"
# What each sends first, and then again and again.
HTTP_STALLS = {
    "headers": (_OK + b"X-Slow: ", b"a"),
    "body": (_OK + b"Content-Length: 100000\r\n\r\n", b" "),
    "gzip": (_OK + b"Content-Encoding: gzip\r\n\r\n" + _GZIP_HEADER, b"\0\0\0\xff\xff" * 200),
}


@dataclass
class Stall:
    port: int = 0
    asked: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)  # by the client

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"


@contextmanager
def stalling(opening, drip, *, speaks_first=False):
    stall, is_over = Stall(), threading.Event()

    def handle(connection):
        if not speaks_first:
            connection.recv(65536)
        stall.asked.set()
        try:
            connection.sendall(opening)
            while not is_over.is_set():
                connection.sendall(drip)
                time.sleep(0.05)
        except OSError:
            stall.hung_up.set()

    with listening(handle) as stall.port:
        try:
            yield stall
        finally:
            is_over.set()

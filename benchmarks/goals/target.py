"""A vendor for benchmarks, in a process of its own: python -m benchmarks.goals.target PORT

`/ok/NAME` answers at once, `/slow/MILLISECONDS` after that delay, and `/hang/NAME` never. It notes
each request's arrival, which is the truth about when a monitor asked. It does so in memory, where
a busy disk cannot hold it up.
"""

import asyncio
import json
import resource
import ssl
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from typing import NamedTuple

import requests

from testbed.programs import free_port, serving

HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"


class Target(NamedTuple):
    url: str

    def arrivals(self):
        """Times, by path."""
        return requests.get(f"{self.url}/arrivals/", timeout=60).json()


@contextmanager
def running_target(certificate=()):
    """`certificate` is the paths of one and of its key, to serve HTTPS."""
    port = free_port()
    with serving([sys.executable, "-m", __name__, *map(str, (port, *certificate))], port):
        yield Target(f"{'https' if certificate else 'http'}://127.0.0.1:{port}")


class _Exchange(asyncio.Protocol):
    def __init__(self, arrivals):
        self._arrivals = arrivals
        self._head = b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._head += data
        if not self._head.endswith(b"\r\n\r\n"):
            return
        path = self._head.split()[1].decode()
        self._arrivals[path].append(time.time())
        _, manner, name = path.split("/", 2)
        if manner == "slow":
            asyncio.get_running_loop().call_later(int(name) / 1000, self._answer)
        elif manner == "ok":
            self._answer()
        elif manner == "arrivals":
            self._answer(json.dumps(self._arrivals).encode())

    def _answer(self, body=b"ok"):
        self._transport.write(HEAD % len(body) + body)
        self._transport.close()


async def _serve(port, *certificate):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    context = None
    if certificate:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*certificate)
    arrivals = defaultdict(list)
    server = await asyncio.get_running_loop().create_server(
        lambda: _Exchange(arrivals), "127.0.0.1", int(port), backlog=4096, ssl=context
    )
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))

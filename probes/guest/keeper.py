"""A background process that holds random bytes in memory alone, and can be asked about them."""

from __future__ import annotations

import hashlib
import json
import os
import socket
import time
from contextlib import suppress
from typing import NamedTuple

from probes.guest.machine import in_background

_TICK_SECONDS = 0.5


class Keeper(NamedTuple):
    port: int
    digest: str


class Answer(NamedTuple):
    digest: str
    stalled_seconds: float  # the longest that it stood still since it was last asked


def start(name: str, mebibytes: int, seconds: float) -> Keeper:
    memory = os.urandom(mebibytes * 2**20 + 32)
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(_TICK_SECONDS)

    def keep() -> None:
        ends, awake, stalled = time.monotonic() + seconds, time.time(), 0.0
        while time.monotonic() < ends:
            client = None
            with suppress(OSError):
                client = listener.accept()[0]
            stalled, awake = max(stalled, time.time() - awake - _TICK_SECONDS), time.time()
            if client:
                with suppress(OSError), client:
                    client.settimeout(_TICK_SECONDS)
                    client.sendall(f"{name} {json.dumps([_digest(memory), stalled])}\n".encode())
                    stalled = 0
                    if client.recv(64) == name.encode():
                        return

    in_background(keep)
    return Keeper(listener.getsockname()[1], _digest(memory))


def ask(name: str, port: int, seconds: float, dismiss: bool = False) -> Answer | None:
    """None if the keeper is gone. One that is there and silent raises a timeout."""
    try:
        with socket.create_connection(("127.0.0.1", port), seconds) as client:
            said, _, answer = client.makefile("rb").readline(256).decode("latin-1").partition(" ")
            if said != name:
                return None
            if dismiss:
                client.sendall(name.encode())
    except ConnectionError:
        return None
    return Answer(*json.loads(answer))


def _digest(memory: bytes) -> str:
    return hashlib.sha256(memory).hexdigest()[:16]

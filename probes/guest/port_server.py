"""A web server that answers every request with one token."""

from __future__ import annotations

import socket
import time
from contextlib import suppress

from probes.guest.machine import in_background


def serve_token(token: str, port: int, seconds: float) -> int:
    """Listens before it returns the port, so that no request can come too early."""
    # Any free port is asked for only where the sandbox shares our network.
    listener = socket.create_server(("" if port else "127.0.0.1", port))
    listener.settimeout(1)
    head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(token)}\r\nConnection: close\r\n\r\n"

    def serve() -> None:
        ends = time.monotonic() + seconds
        while time.monotonic() < ends:
            with suppress(OSError), listener.accept()[0] as client:
                client.settimeout(1)
                with client.makefile("rb") as request:
                    while request.readline(65536).strip():
                        pass
                client.sendall((head + token).encode())

    in_background(serve)
    return int(listener.getsockname()[1])

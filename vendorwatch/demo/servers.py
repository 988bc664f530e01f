"""The demo vendors' services: a web server and an HTTP CONNECT proxy, on loopback."""

import select
import socket
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("X-Request-Id", uuid.uuid4().hex[:12])
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET

    def do_CONNECT(self) -> None:
        # An open proxy would let anyone on this machine reach anything through it.
        if self.path != self.server.only_target:
            self.send_error(403)
            return
        host, _, port = self.path.rpartition(":")
        with suppress(OSError), socket.create_connection((host, int(port)), 5) as target:
            self.send_response(200)
            self.end_headers()
            peers = {self.connection: target, target: self.connection}
            while readable := select.select(list(peers), [], [], 5)[0]:
                if not (chunk := readable[0].recv(65536)):
                    return
                peers[readable[0]].sendall(chunk)

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    only_target: str | None = None


class Service:
    """Keeps its port, so that it can stop and come back."""

    def __init__(self, proxy_to: "Service | None" = None) -> None:
        self._proxy_to = proxy_to
        self._server: _Server | None = None
        self._port = 0

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self._port}"

    def start(self) -> None:
        self._server = _Server(("127.0.0.1", self._port), _Handler)
        self._server.only_target = self._proxy_to.address if self._proxy_to else None
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

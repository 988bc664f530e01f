"""Serves the latest report beside Dagster's UI, which can link to a page but not hold one."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_ABOVE_THE_UI = 10_000
_REACHED_AT = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}


@contextmanager
def serving(report: Path, host: str, ui_port: int) -> Iterator[str]:
    """Yields the report's URL, which stays the same across restarts if its port is free."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 30

        def do_GET(self) -> None:
            if self.path.partition("?")[0] != "/report.html" or not report.exists():
                self.send_error(404, "No report yet; materialize the asset vendorwatch/report")
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Cache-Control", "no-cache")
            self.end_headers()
            with suppress(ConnectionError):  # the reader left
                self.wfile.write(report.read_bytes())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, ui_port + _ABOVE_THE_UI), Handler)
    except (OSError, OverflowError):
        server = Server((host, 0), Handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            name = _REACHED_AT.get(host, f"[{host}]" if ":" in host else host)
            yield f"http://{name}:{server.server_port}/report.html"
        finally:
            server.shutdown()

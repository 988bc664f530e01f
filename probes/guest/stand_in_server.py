"""The stand-ins over HTTP, on the sandbox's own loopback, which any agent can reach."""

from __future__ import annotations

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingTCPServer
from typing import cast
from urllib.parse import parse_qsl, urlsplit

from probes.guest.stand_ins import Fields, LoseReply, StandIns

_LONGEST_BODY = 2**20
_TOKEN = re.compile(r"session-[0-9a-f]{32}")


class StandInServer(ThreadingTCPServer):
    """Answers one request at a time, so that nothing moves while a strike holds one up."""

    daemon_threads = True
    allow_reuse_address = HTTPServer.allow_reuse_address

    def __init__(self, stand_ins: StandIns, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.stand_ins, self.turn = stand_ins, threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        server = cast(StandInServer, self.server)
        presented = _TOKEN.search(f"{self.headers['Authorization']} {self.headers['Cookie']}")
        try:
            request = (urlsplit(self.path).path, presented[0] if presented else "", self._fields())
            with server.turn:
                status, reply = server.stand_ins.answer(self.command, *request)
        except LoseReply:
            return
        except (ValueError, TypeError):
            status, reply = 400, {"error": "expected a JSON object or a form, of 1 MiB at most"}
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if "token" in reply:
            self.send_header("Set-Cookie", f"session={reply['token']}; Path=/")
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def _fields(self) -> Fields:
        size = int(self.headers["Content-Length"] or 0)
        if not 0 <= size <= _LONGEST_BODY:
            raise ValueError
        body = self.rfile.read(size).decode().strip()
        sent = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        return {**dict(parse_qsl(urlsplit(self.path).query)), **sent}

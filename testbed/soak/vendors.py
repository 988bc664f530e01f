"""The vendors, which keep their own log, and one that repeats every secret it is given."""

import base64
import itertools
import json
import socket
import struct
import threading
import time
from contextlib import suppress

import psutil

from testbed.soak.facts import Request
from testbed.web import WebServer

EVERY = 2  # seconds between probes
HEALTHY, SHAKY = "steady", "shaky"
_LAST_DATA_RECEIVED = 52  # its offset in `struct tcp_info`


def client_of(port, client_port=None):
    """The process that has a connection open to our port."""
    for each in psutil.net_connections("tcp4"):
        is_to_us = each.pid and each.raddr and each.raddr.port == port
        if is_to_us and client_port in (None, each.laddr.port):
            return each.pid
    return None


def _is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def echo_of(handler, body=b""):
    """A careless error message: the request, with its login both as sent and decoded."""
    headers = [f"{value}" for name, value in handler.headers.items() if _is_credential(name)]
    logins = [base64.b64decode(each[6:]).decode() for each in headers if each.startswith("Basic ")]
    return " ".join([*headers, *logins, handler.path, body.decode(errors="replace")]).strip()


def _arrival(connection):
    """By the kernel's account, so that a pause of this process is not taken for the product's."""
    info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 104)
    [milliseconds_ago] = struct.unpack_from("I", info, _LAST_DATA_RECEIVED)
    return time.time() - milliseconds_ago / 1000


def _is_credential(header):
    return header.lower().endswith(("authorization", "key"))


class Vendors(WebServer):
    """Serves /VENDOR/SERIES. `outages` holds when each series of the shaky one is down."""

    def __init__(self):
        super().__init__()
        self.log, self.outages = [], {}
        self._numbers = itertools.count()
        self._logging = threading.Lock()

    def start(self):
        super().start()
        self._server.socket.listen(1024)  # or a pause of ours would turn connections away
        return self

    def respond(self, handler):
        at = _arrival(handler.connection)
        _, vendor, series = handler.path.partition("?")[0].split("/")
        start, end = self.outages.get(series, (0, 0))
        status = 503 if start <= at < end else 200
        client = client_of(self.port, handler.client_address[1]) if vendor == HEALTHY else None
        with self._logging:
            id = f"request-{next(self._numbers)}"
            self.log.append(Request(id, vendor, series, at, status, client))
        with suppress(ConnectionError):
            handler.send_response(status, "OK" if status == 200 else echo_of(handler))
            handler.send_header("X-Request-Id", id)
            handler.send_header("Content-Length", "0")
            handler.end_headers()

    def refusals_of(self, series):
        return sum(request.series == series and request.status != 200 for request in self.log)

    def watcher(self):
        """The process that is probing now, if any is."""
        recent = itertools.takewhile(lambda r: r.at > time.time() - 2 * EVERY, reversed(self.log))
        return next((r.client for r in recent if r.client and _is_alive(r.client)), None)


class Blabber(WebServer):
    """Stands for an API, a proxy, a status page, a webhook and a pager, and refuses them all.

    Only the pager relents, since every command would otherwise wait for it.
    """

    has_refused_a_page = False

    def start(self):
        super().start()
        self._server.RequestHandlerClass.do_CONNECT = lambda handler: self.respond(handler)
        return self

    def respond(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        is_page = b"routing_key" in body
        if is_page and self.has_refused_a_page:
            handler.reply(202)
            return
        self.has_refused_a_page |= is_page
        echo = echo_of(handler, body[-100:] if is_page else b"")
        content = json.dumps({"message": echo, "error": echo}).encode()
        with suppress(ConnectionError):
            handler.send_response(403, echo)
            handler.send_header("X-Request-Id", echo)
            handler.send_header("Content-Length", str(len(content)))
            handler.end_headers()
            handler.wfile.write(content)

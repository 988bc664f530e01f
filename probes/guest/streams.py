"""Byte streams that obey one deadline, and a clock for the stages of a connection."""

from __future__ import annotations

import socket
import ssl
import time
from contextlib import suppress
from typing import Any, Callable, Protocol, TypeVar

_Value = TypeVar("_Value")


class Refused(Exception):
    """The proxy turned us away for a reason of ours: a password, a rule, a quota."""


class Broken(Exception):
    """The other end failed or made no sense."""


class Stages:
    def __init__(self, seconds: float) -> None:
        self.name = "dns"
        self.times_ms: dict[str, float] = {}
        self.target_named = False  # from then on, a failure may be the target's
        self._began = time.monotonic()
        self._ends = self._began + seconds

    def begin(self, name: str) -> None:
        self.name, self._began = name, time.monotonic()

    def end(self) -> None:
        self.times_ms[self.name] = round((time.monotonic() - self._began) * 1000, 2)

    def then(self, name: str) -> None:
        self.end()
        self.begin(name)

    def remaining(self) -> float:
        left = self._ends - time.monotonic()
        if left <= 0:
            raise socket.timeout
        return left


class Stream(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, most: int) -> bytes: ...


class Clock(Protocol):
    def remaining(self) -> float: ...


class SocketStream:
    def __init__(self, connection: socket.socket, stages: Clock) -> None:
        self._connection, self._stages = connection, stages

    def send(self, data: bytes) -> None:
        self._connection.settimeout(self._stages.remaining())
        self._connection.sendall(data)

    def receive(self, most: int) -> bytes:
        self._connection.settimeout(self._stages.remaining())
        return self._connection.recv(most)


class TlsStream:
    """TLS over any stream, even another TLS one, which `wrap_socket` cannot do."""

    def __init__(self, carrier: Stream, context: ssl.SSLContext, host: str) -> None:
        self._carrier = carrier
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._complete(self._tls.do_handshake)

    def send(self, data: bytes) -> None:
        self._complete(lambda: self._tls.write(data))

    def receive(self, most: int) -> bytes:
        with suppress(ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return self._complete(lambda: self._tls.read(most))
        return b""

    @property
    def certificate(self) -> dict[str, Any]:
        return self._tls.getpeercert() or {}

    def _complete(self, step: Callable[[], _Value]) -> _Value:
        while True:
            with suppress(ssl.SSLWantReadError):
                value = step()
                self._flush()
                return value
            self._flush()
            received = self._carrier.receive(16384)
            if received:
                self._incoming.write(received)
            else:
                self._incoming.write_eof()

    def _flush(self) -> None:
        if self._outgoing.pending:
            self._carrier.send(self._outgoing.read())


def dial(host: str, port: int, stages: Stages) -> socket.socket:
    stages.begin("dns")
    addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    stages.then("connect")
    while True:
        family, _, _, _, address = addresses.pop(0)
        connection = socket.socket(family)
        try:
            connection.settimeout(stages.remaining() / (2 if addresses else 1))
            connection.connect(address)
        except OSError:
            connection.close()
            if not addresses:
                raise
        else:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stages.end()
            return connection


def receive_exactly(stream: Stream, count: int) -> bytes:
    data = b""
    while len(data) < count:
        more = stream.receive(count - len(data))
        if not more:
            raise Broken("the proxy closed the connection")
        data += more
    return data


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host.encode('idna').decode()}:{port}"

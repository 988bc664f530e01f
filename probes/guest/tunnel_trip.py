"""One request to a target, through a proxy or directly. It runs here as well as in a sandbox."""

from __future__ import annotations

import socket
import ssl
from contextlib import ExitStack
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from probes.guest.certificates import EXPIRED, serves_an_expired_one
from probes.guest.handshakes import http_connect, socks5
from probes.guest.ssh_forward import forward
from probes.guest.streams import (
    Broken,
    Refused,
    SocketStream,
    Stages,
    Stream,
    TlsStream,
    authority,
    dial,
)

PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080, "ssh": 22}
_LONGEST_REPLY = 64 * 1024


class Route(NamedTuple):
    proxy: str | None
    host: str
    port: int
    path: str
    tls: bool
    verify: bool
    authorities: str | None  # PEM, in place of the system's
    expect_text: str | None
    ssh_options: list[str]


class Trip(NamedTuple):
    times_ms: dict[str, float]
    stage: str
    target_named: bool
    reply: str = ""  # its first bytes
    error: str | None = None
    error_kind: str | None = None  # `refused`, `broken`, `timeout` or `socket`
    errno: int | None = None


def travel(route: Route, seconds: float) -> Trip:
    route = Route(*route)  # JSON has made a list of it
    # Loading the trust store is our cost, so it comes before the clock starts.
    if route.tls or (route.proxy or "").startswith("https:"):
        _context(route.authorities, True)
    stages = Stages(seconds)
    number = None
    try:
        with ExitStack() as stack:
            reply = _ask(_open(route, stages, stack), route, stages)
        return Trip(stages.times_ms, stages.name, True, reply[:64].decode("latin-1"))
    except (Refused, Broken) as error:
        kind, cause = "refused" if isinstance(error, Refused) else "broken", str(error)
    except ssl.SSLCertVerificationError as error:
        # Any other complaint may come from our trust store, or be the target's to mend.
        expired = error.verify_code == EXPIRED and stages.name == "proxy_tls"
        proxys = expired and _proxys_own_has_expired(route, stages)
        kind, cause = "broken" if proxys else "refused", f"bad certificate: {error.verify_message}"
    except ssl.SSLError as error:
        mistaken = error.reason == "WRONG_VERSION_NUMBER" and stages.name == "proxy_tls"
        kind, cause = "refused" if mistaken else "broken", f"TLS failed: {error.reason or error}"
    except socket.timeout:
        kind, cause = "timeout", f"timed out after {seconds:.3g} s"
    except OSError as error:
        kind, cause, number = "socket", error.strerror or str(error), error.errno
    return Trip(stages.times_ms, stages.name, stages.target_named, "", cause, kind, number)


def _proxys_own_has_expired(route: Route, stages: Stages) -> bool:
    proxy = urlsplit(route.proxy or "")
    host, port = proxy.hostname or "", proxy.port or PROXY_PORTS["https"]
    try:
        untimed = Stages(stages.remaining())
        with dial(host, port, untimed) as connection:
            return serves_an_expired_one(SocketStream(connection, untimed), host, route.authorities)
    except OSError:
        return False


def _open(route: Route, stages: Stages, stack: ExitStack) -> Stream:
    if route.proxy is None:
        return SocketStream(stack.enter_context(dial(route.host, route.port, stages)), stages)
    proxy = urlsplit(route.proxy)
    if proxy.scheme == "ssh":
        stream = forward(proxy, route.host, route.port, route.ssh_options, stages, stack)
    else:
        host, port = proxy.hostname or "", proxy.port or PROXY_PORTS[proxy.scheme]
        stream = SocketStream(stack.enter_context(dial(host, port, stages)), stages)
        if proxy.scheme == "https":
            stages.begin("proxy_tls")
            stream = TlsStream(stream, _context(route.authorities, True), host)
            stages.end()
        stages.begin("handshake")
        handshake = socks5 if proxy.scheme.startswith("socks") else http_connect
        handshake(stream, proxy, route.host, route.port, stages)
    stages.target_named = True
    stages.end()
    return stream


def _ask(stream: Stream, route: Route, stages: Stages) -> bytes:
    if route.tls:
        stages.begin("tls")
        stream = TlsStream(stream, _context(route.authorities, route.verify), route.host)
        stages.end()
    stages.begin("first_byte")
    host = authority(route.host, route.port)
    if route.port == (443 if route.tls else 80):
        host = host.rpartition(":")[0]
    head = f"GET {route.path} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: vendorwatch\r\n"
    stream.send(f"{head}Connection: close\r\n\r\n".encode())
    reply = stream.receive(4096)
    if not reply:
        raise Broken("the connection closed with no reply")
    stages.end()
    wanted = (route.expect_text or "").encode()
    while wanted not in reply or (b"HTTP/".startswith(reply[:5]) and b"\n" not in reply):
        more = stream.receive(4096) if len(reply) < _LONGEST_REPLY else b""
        if not more:
            raise Broken(f"the reply lacks {route.expect_text!r}" if wanted else "a cut reply")
        reply += more
    return reply


@lru_cache(maxsize=None)
def _context(authorities: str | None, verify: bool) -> ssl.SSLContext:
    if verify:
        return ssl.create_default_context(cadata=authorities)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context

"""Asking a proxy for a tunnel: HTTP CONNECT (RFC 9110) and SOCKS5 (RFC 1928 and 1929)."""

from __future__ import annotations

import base64
import ipaddress
import re
from urllib.parse import SplitResult, unquote_to_bytes

from probes.guest.streams import Broken, Refused, Stages, Stream, authority, receive_exactly

_LONGEST_HEAD = 16384
_NO_LOGIN, _PASSWORD = 0, 2
_SOCKS_FAILURES = {
    1: "general failure",
    3: "network unreachable",
    4: "host unreachable",
    5: "connection refused",
    6: "TTL expired",
}
_SOCKS_REFUSALS = {2: "not allowed", 7: "command not supported", 8: "address type not supported"}


def http_connect(stream: Stream, proxy: SplitResult, host: str, port: int, stages: Stages) -> None:
    lines = [f"CONNECT {authority(host, port)} HTTP/1.1", f"Host: {authority(host, port)}"]
    if proxy.username:
        login = base64.b64encode(b":".join(_login(proxy))).decode()
        lines.append(f"Proxy-Authorization: Basic {login}")
    stages.target_named = True
    stream.send("\r\n".join([*lines, "User-Agent: vendorwatch", "", ""]).encode())
    # Byte by byte, since whatever follows the head is the target's.
    head = receive_exactly(stream, 5)
    while head.startswith(b"HTTP/") and not head.endswith((b"\r\n\r\n", b"\n\n")):
        if len(head) > _LONGEST_HEAD:
            raise Broken("the proxy's reply has no end")
        head += receive_exactly(stream, 1)
    status = re.match(r"HTTP/\d\.\d +((\d)\d\d[^\r\n]{0,80})", head.decode("latin-1"))
    if not status:
        raise Broken("the proxy's reply is not HTTP")
    if status[2] != "2":
        # 501 and 505 say that this is no proxy for such a request, not that it failed.
        failed = status[2] == "5" and not status[1].startswith(("501", "505", "511"))
        raise (Broken if failed else Refused)(f"the proxy answered HTTP {status[1]}")


def socks5(stream: Stream, proxy: SplitResult, host: str, port: int, stages: Stages) -> None:
    _socks5_login(stream, proxy)
    stages.target_named = True
    stream.send(b"\5\1\0" + _socks5_address(host) + port.to_bytes(2, "big"))
    _, reply, _, address_type = receive_exactly(stream, 4)
    if reply in _SOCKS_REFUSALS:
        raise Refused(f"the proxy answered SOCKS {reply}, {_SOCKS_REFUSALS[reply]}")
    if reply:
        raise Broken(f"the proxy answered SOCKS {reply}, {_SOCKS_FAILURES.get(reply, 'undefined')}")
    length = {1: 4, 4: 16}.get(address_type) or receive_exactly(stream, 1)[0]
    receive_exactly(stream, length + 2)


def _socks5_login(stream: Stream, proxy: SplitResult) -> None:
    methods = [_NO_LOGIN, _PASSWORD] if proxy.username else [_NO_LOGIN]
    stream.send(bytes([5, len(methods), *methods]))
    version, method = receive_exactly(stream, 2)
    if version != 5:
        raise Refused("the proxy does not speak SOCKS5")
    if method not in methods:
        raise Refused("the proxy wants a login that we do not have")
    if method == _PASSWORD:
        stream.send(b"\1" + b"".join(bytes([len(part)]) + part for part in _login(proxy)))
        if receive_exactly(stream, 2)[1]:
            raise Refused("the proxy rejected the user name or password")


def _socks5_address(host: str) -> bytes:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        name = host.encode("idna")
        return bytes([3, len(name)]) + name
    return (b"\1" if address.version == 4 else b"\4") + address.packed


def _login(proxy: SplitResult) -> tuple[bytes, bytes]:
    return unquote_to_bytes(proxy.username or ""), unquote_to_bytes(proxy.password or "")

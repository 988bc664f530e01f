"""A request, its bytes on the wire, and the request that a redirect makes of it."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import SplitResult, quote, unquote_to_bytes, urljoin, urlsplit

from probes.faults import OurFault
from probes.urls import USUAL_PORTS

_SAFE_IN_URL = "%/:=&?~+!$,;@()*[]"
_HOST = re.compile(r"[\w.:%-]+")
_USUAL_HEADERS = {
    "User-Agent": "vendorwatch",
    "Accept": "*/*",
    "Accept-Encoding": "gzip, deflate",
    "Connection": "close",
}


def basic_login(url: SplitResult, header: str) -> dict[str, str]:
    if not url.username:
        return {}
    login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {base64.b64encode(login).decode()}"}


@dataclass(frozen=True)
class Request:
    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)  # the user's, so all are secret

    @cached_property
    def parts(self) -> SplitResult:
        return urlsplit(self.url)

    @cached_property
    def host(self) -> str:
        return (self.parts.hostname or "").encode("idna").decode()

    @cached_property
    def port(self) -> int:
        return self.parts.port or USUAL_PORTS[self.parts.scheme]

    @property
    def origin(self) -> tuple[str, str, int]:
        return self.parts.scheme, self.host, self.port

    @cached_property
    def to_server(self) -> bytes:
        return self._encoded("", {})

    def to_proxy(self, proxy: SplitResult) -> bytes:
        login = basic_login(proxy, "Proxy-Authorization")
        return self._encoded(f"http://{self._authority}", login)

    def for_a_tunnel(self, proxy: SplitResult) -> bytes:
        place = f"{self._bracketed}:{self.port}"
        headers = {"Host": place, "User-Agent": _USUAL_HEADERS["User-Agent"]}
        return _head(f"CONNECT {place}", headers | basic_login(proxy, "Proxy-Authorization"))

    def redirected(self, location: str) -> "Request":
        """The user's headers stay behind at another origin, and do not come back from there."""
        try:
            # Headers are read as Latin-1, so this gives the bytes that were sent.
            escaped = quote(location.strip(), f"{_SAFE_IN_URL}#", encoding="latin-1")
            moved = Request(self.method, urljoin(self.url, escaped), self.headers)
            if moved.parts.scheme in USUAL_PORTS and _HOST.fullmatch(moved.host):
                is_same = moved.origin == self.origin
                return moved if is_same else Request(self.method, moved.url, {})
        except ValueError:
            pass
        raise OurFault("the redirect leads to no valid http or https URL")

    @property
    def _bracketed(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def _authority(self) -> str:
        return self._bracketed + (f":{self.port}" if self.parts.port else "")

    def _encoded(self, prefix: str, for_proxy: Mapping[str, str]) -> bytes:
        path = (self.parts.path or "/") + (f"?{self.parts.query}" if self.parts.query else "")
        headers = {"Host": self._authority, **_USUAL_HEADERS, **for_proxy, **self.headers}
        return _head(f"{self.method} {prefix}{quote(path, _SAFE_IN_URL)}", headers)


def _head(start: str, headers: Mapping[str, str]) -> bytes:
    lines = [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{start} HTTP/1.1", *lines, "", ""]).encode()

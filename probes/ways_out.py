"""How a request leaves this machine: by which scheme, and through which proxy of ours."""

import ipaddress
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlsplit

from probes.urls import USUAL_PORTS, secrets_in_url


@dataclass(frozen=True)
class WayOut:
    """A control vouches only for its own way out, since any other can break by itself.

    The trust store needs no field: a complaint about a certificate is never taken for silence
    unless the certificate has been shown to be the vendor's own, trusted and expired.
    """

    scheme: str | None = None  # None where it is not HTTP, or not known
    proxy: str | None = field(default=None, repr=False)  # a URL, which may hold a login
    proxy_name: str = field(default="", compare=False)

    @property
    def is_forwarded(self) -> bool:
        """Whether the proxy passes on plain HTTP, and so can answer in the server's place."""
        return self.scheme == "http" and (self.proxy or "").startswith("http")

    def vouches_for(self, other: "WayOut") -> bool:
        return self.proxy == other.proxy and other.scheme in (None, self.scheme)

    def __str__(self) -> str:
        route = f"through {self.proxy_name}" if self.proxy else "with no proxy"
        return f"by {self.scheme} {route}" if self.scheme else route


DIRECT = WayOut()


def way_to(url: str) -> WayOut:
    """The way that the environment's proxy variables prescribe."""
    parts = urlsplit(url)
    way = way_by(parts.scheme)
    port = parts.port or USUAL_PORTS[parts.scheme]
    if way.proxy and _is_exempt(parts.hostname or "", port, _variable("no_proxy")):
        return WayOut(parts.scheme)
    return way


def way_by(scheme: str) -> WayOut:
    """The way to a host that NO_PROXY does not name."""
    for name in (f"{scheme}_proxy", "all_proxy"):
        if url := _variable(name):
            return WayOut(scheme, _as_url(url), name.upper())
    return WayOut(scheme)


def ways_of_any_client() -> tuple[WayOut, ...]:
    """A program that is not ours may obey the proxy variables, or not."""
    obedient = way_by("https")
    return (obedient, DIRECT) if obedient.proxy else (DIRECT,)


def proxy_secrets() -> Iterator[str]:
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        if url := _variable(name):
            yield from secrets_in_url(_as_url(url))


def _variable(name: str) -> str:
    # urllib's `getproxies` would go through the whole environment twice for every attempt.
    return os.environ.get(name, os.environ.get(name.upper(), "")).strip()


def _as_url(proxy: str) -> str:
    return proxy.rstrip("/") if "://" in proxy else f"http://{proxy}"


@lru_cache(maxsize=4096)
def _is_exempt(host: str, port: int, no_proxy: str) -> bool:
    """Takes what curl, requests or Go would: a domain, an address or a range, and a port."""
    host = host.rstrip(".")
    names = (host, f"[{host}]", f"{host}:{port}", f"[{host}]:{port}")
    for entry in no_proxy.lower().replace(",", " ").split():
        domain = entry.removeprefix("*").strip(".")
        if entry == "*" or any(f".{name}".endswith(f".{domain}") for name in names):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return False

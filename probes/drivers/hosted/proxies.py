"""SDKs go through the proxy that the environment names. One that is dead is our fault."""

import socket
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from probes.faults import OurFault
from probes.urls import USUAL_PORTS

_KNOCK_SECONDS = 1
_SOCKS_PORT = 1080


def refuse_a_dead_proxy() -> None:
    proxies = getproxies_environment()
    for scheme in ("https", "http", "all"):
        if url := proxies.get(scheme):
            try:
                parts = urlsplit(url if "://" in url else f"http://{url}")
                port = parts.port or USUAL_PORTS.get(parts.scheme, _SOCKS_PORT)
                socket.create_connection((parts.hostname, port), _KNOCK_SECONDS).close()
            except (OSError, ValueError):
                variable = f"{scheme.upper()}_PROXY"
                raise OurFault(f"our own proxy, {variable}, cannot be reached") from None

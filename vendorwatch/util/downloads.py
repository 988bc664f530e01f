"""Fetching a document over HTTP, within a limit on size and on time."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probes.urls import public_url
from vendorwatch.util.errors import InputError, Unavailable
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.formatting import one_line

_USER_AGENT = "vendorwatch (SLA monitor)"
_MAX_REDIRECTS = 5


@dataclass(frozen=True)
class Reply:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    content: bytes


def without_secrets(url: str) -> str:
    return one_line(public_url(url))


def download(
    url: str,
    limit: int,
    headers: Mapping[str, str] | None = None,
    params: Mapping[str, str] | None = None,
    seconds: float = 30,
) -> Reply:
    import requests
    from urllib3.exceptions import HTTPError

    ends = time.monotonic() + seconds
    try:
        place = without_secrets(url)
    except ValueError:
        place = one_line(url.rpartition("@")[2].partition("?")[0])
        raise InputError(f"{place}: not a web address") from None
    try:
        with requests.Session() as session:
            session.max_redirects = _MAX_REDIRECTS
            # Without this, a redirect's own body would be read whole, whatever its size.
            session.hooks["response"] = [lambda r, **_: r.close() if r.is_redirect else None]
            session.headers.update({"User-Agent": _USER_AGENT, **(headers or {})})
            with session.get(url, params=params, timeout=seconds, stream=True) as response:
                content = _body(response, limit, ends, place)
                return Reply(response.url, response.status_code, response.headers, content)
    except (requests.RequestException, HTTPError, OSError, ValueError) as error:
        # The library's own message repeats the whole address, with any secret in it.
        raise Unavailable(f"{place}: no complete answer ({type(error).__name__})") from None


def _body(response: Any, limit: int, ends: float, place: str) -> bytes:
    too_large = InputError(f"{place}: larger than the limit of {limit // MEGABYTE} MB")
    declared = response.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    content = bytearray()
    while chunk := response.raw.read1(64 * 1024, decode_content=True):
        content += chunk
        if len(content) > limit:
            raise too_large
        if time.monotonic() > ends:
            raise TimeoutError
    return bytes(content)

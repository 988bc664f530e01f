"""One HTTP request, within a limit on size and on time."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probes.urls import public_url
from vendorwatch.util.errors import InputError, Unavailable
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.formatting import one_line
from vendorwatch.util.time_limits import Line, Overdue

_USER_AGENT = "vendorwatch (SLA monitor)"
_MAX_REDIRECTS = 5
_CONNECT_SECONDS = 10  # for each address of the host


@dataclass(frozen=True)
class Reply:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    content: bytes
    reason: str = ""

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except RecursionError:
            raise ValueError("nested too deeply") from None


class NoAnswer(Exception):
    """Its message never quotes the address."""

    def __init__(self, cause: str, has_sent: bool) -> None:
        super().__init__(cause)
        self.has_sent = has_sent  # if not, the server has surely seen nothing of the request


class TooLarge(NoAnswer):
    pass


def without_secrets(url: str) -> str:
    return one_line(public_url(url))


def download(
    url: str,
    limit: int,
    headers: Mapping[str, str] | None = None,
    params: Mapping[str, str] | None = None,
    seconds: float = 30,
) -> Reply:
    try:
        place = without_secrets(url)
    except ValueError:
        place = one_line(url.rpartition("@")[2].partition("?")[0])
        raise InputError(f"{place}: not a web address") from None
    headers = {"User-Agent": _USER_AGENT, **(headers or {})}
    try:
        return request("GET", url, limit, seconds, headers=headers, params=params)
    except TooLarge as error:
        raise InputError(f"{place}: {error}") from None
    except NoAnswer as error:
        raise Unavailable(f"{place}: no complete answer ({error})") from None


def request(method: str, url: str, limit: int, seconds: float, **options: Any) -> Reply:
    """Never retries, and raises only `NoAnswer`. The options are those of `requests`."""
    import requests
    from urllib3.exceptions import HTTPError, ProtocolError

    def exchange() -> Reply:
        with requests.Session() as session:
            session.max_redirects = _MAX_REDIRECTS
            # Without this, a redirect's own body would be read whole, whatever its size.
            session.hooks["response"] = [lambda r, **_: r.close() if r.is_redirect else None]
            timeout = (min(seconds, _CONNECT_SECONDS), None)
            with session.request(method, url, timeout=timeout, stream=True, **options) as response:
                try:
                    content = b"" if response.is_redirect else _body(response, limit)
                except ProtocolError:
                    if response.ok:
                        raise
                    content = b""  # one who refuses a request unread resets the connection
                status, headers = response.status_code, response.headers
                return Reply(response.url, status, headers, content, response.reason)

    line = Line()
    try:
        return line.call(seconds, exchange)
    except (HTTPError, OSError, ValueError) as error:
        # The library's own message repeats the whole address, with any secret in it.
        cause = str(error) if isinstance(error, Overdue) else type(error).__name__
        raise NoAnswer(cause, line.has_sent) from None


def _body(response: Any, limit: int) -> bytes:
    too_large = TooLarge(f"larger than the limit of {limit // MEGABYTE} MB", has_sent=True)
    declared = response.headers.get("Content-Length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    content = bytearray()
    while chunk := response.raw.read1(64 * 1024, decode_content=True):
        content += chunk
        if len(content) > limit:
            raise too_large
    return bytes(content)

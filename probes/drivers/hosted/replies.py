"""The last HTTP reply that an SDK built on httpx received in this thread.

Such SDKs drop the request id, and stumble over a load balancer's HTML error page before they
look at its status.
"""

import threading
from contextlib import suppress
from typing import Any

import httpx

from probes.challenges import challenge_in
from probes.drivers.hosted.client import causes, describe, network_fault
from probes.faults import Fault, OurFault, Unreachable, fault_for_status

_REQUEST_ID_HEADERS = ("x-request-id", "x-cf-request-id", "x-trace-id", "x-amz-cf-id", "cf-ray")
_last = threading.local()


def record() -> None:
    """Changes httpx for the whole process, which only a worker may do."""
    send = httpx.Client.send

    def recording_send(client: httpx.Client, *arguments: Any, **options: Any) -> httpx.Response:
        _last.reply = None
        reply = _last.reply = send(client, *arguments, **options)
        return reply

    httpx.Client.send = recording_send  # type: ignore[method-assign,assignment]


def status() -> int | None:
    reply = getattr(_last, "reply", None)
    return reply.status_code if reply is not None else None


def request_id() -> str | None:
    reply = getattr(_last, "reply", None)
    headers = reply.headers if reply is not None else {}
    return next((headers[name] for name in _REQUEST_ID_HEADERS if name in headers), None)


def error_text() -> str:
    """The body of the last reply, if that was a refusal."""
    with suppress(httpx.StreamError):
        return _last.reply.text if (status() or 0) >= 300 else ""
    return ""


def usual_fault(error: Exception) -> Fault | None:
    if any(isinstance(cause, httpx.TransportError) for cause in causes(error)):
        return network_fault(error) or Unreachable(describe(error))
    if (code := status()) and code >= 300:
        if challenge := challenge_in(_last.reply.headers.get, error_text().encode()):
            return OurFault(f"HTTP {code} is {challenge}", request_id=request_id())
        return fault_for_status(code, describe(error_text()), request_id())
    return None

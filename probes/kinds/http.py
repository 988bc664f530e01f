"""One HTTP request on a new connection."""

import base64
import re
import socket
from contextlib import ExitStack
from datetime import timedelta
from functools import cached_property
from http.client import HTTPException, HTTPResponse
from typing import Annotated, Literal
from urllib.parse import SplitResult, quote, unquote, urlsplit

from pydantic import Field, SecretStr, field_validator

from probes.attempt import Attempt
from probes.durations import Duration
from probes.faults import Unreachable, VendorFault, fault_for_status
from probes.observation import Layer
from probes.probe import Probe
from probes.steps.connections import DeadlineReader, connect, socket_faults, tls_context
from probes.urls import HttpUrl, public_url

_MAX_BODY_BYTES = 64 * 1024
_REQUEST_ID_HEADERS = ("x-request-id", "x-amzn-requestid", "x-amz-request-id", "cf-ray")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class HttpProbe(Probe):
    """Succeeds on any status under 400, or on those in `expect_status`. Follows no redirect."""

    kind: str = "http"
    every: Duration = timedelta(seconds=30)
    timeout: Duration = timedelta(seconds=10)
    url: HttpUrl
    method: Literal["GET", "HEAD"] = "GET"
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    expect_status: tuple[Annotated[int, Field(ge=100, le=599)], ...] = ()
    expect_text: str | None = None
    layer: Layer = Layer.CONTROL_PLANE

    reports = ("status",)
    always_hashed = "url method headers expect_status expect_text layer"

    @field_validator("headers")
    @classmethod
    def _one_line_each(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name) or not value.get_secret_value().isprintable():
                raise ValueError(f"header {name!r} has a character that HTTP does not allow")
        return headers

    @property
    def main_layer(self) -> Layer:
        return self.layer

    @property
    def subject(self) -> str:
        return f"{self.method} {public_url(self.url)}"

    def run(self, attempt: Attempt) -> None:
        with ExitStack() as stack, socket_faults(attempt.deadline):
            connection = self._open(attempt, stack)
            reader = DeadlineReader(connection, attempt.deadline)
            response = stack.enter_context(HTTPResponse(reader, method=self.method))  # type: ignore[arg-type]
            try:
                with attempt.stage("response", self.layer):
                    connection.sendall(self._request)
                    response.begin()
                    self._judge_head(attempt, response)
                    body = response.read(_MAX_BODY_BYTES)
            except HTTPException as error:
                raise Unreachable(f"no valid HTTP reply ({type(error).__name__})") from None
            if response.length and len(body) < _MAX_BODY_BYTES:
                raise Unreachable("the connection closed before the reply ended")
        if self.expect_text and self.expect_text.encode() not in body:
            raise VendorFault(f"the reply lacks {self.expect_text!r}")

    def _open(self, attempt: Attempt, stack: ExitStack) -> socket.socket:
        host, secure = self._parts.hostname or "", self._parts.scheme == "https"
        # Loading the trust store is our cost, so it stays outside the timed stages.
        context = tls_context() if secure else None
        port = self._parts.port or (443 if secure else 80)
        connection = stack.enter_context(connect(attempt, host, port, self.layer))
        if context is None:
            return connection
        with attempt.stage("tls", self.layer):
            connection.settimeout(attempt.deadline.remaining())
            return stack.enter_context(context.wrap_socket(connection, server_hostname=host))

    def _judge_head(self, attempt: Attempt, response: HTTPResponse) -> None:
        status = response.status
        attempt.measurements["status"] = status
        attempt.request_id = next(filter(None, map(response.getheader, _REQUEST_ID_HEADERS)), None)
        expected = status in self.expect_status if self.expect_status else status < 400
        if not expected:
            raise fault_for_status(status, response.reason)

    @cached_property
    def _parts(self) -> SplitResult:
        return urlsplit(self.url.get_secret_value())

    @cached_property
    def _request(self) -> bytes:
        parts = self._parts
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        headers = {
            "Host": parts.netloc.rpartition("@")[2].encode("idna").decode(),
            "User-Agent": "vendorwatch",
            "Accept": "*/*",
            "Connection": "close",
        }
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        headers |= {name.title(): value.get_secret_value() for name, value in self.headers.items()}
        lines = [f"{self.method} {quote(target, safe='%/:=&?~+!$,;@()*[]')} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode()

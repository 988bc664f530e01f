"""One HTTP request on a new connection, and what its reply says of the vendor."""

import re
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from probes.attempt import Attempt
from probes.challenges import challenge_in
from probes.drivers.base import Driver
from probes.durations import Duration
from probes.faults import Fault, OurFault, VendorFault, fault_for_status
from probes.observation import Layer
from probes.probe import Probe
from probes.steps.http.body import Body
from probes.steps.http.exchange import STAGES, Exchange
from probes.steps.http.reply import Reply
from probes.steps.http.request import Request, basic_login
from probes.urls import HttpUrl, public_url
from probes.ways_out import WayOut, proxy_secrets, way_to

_MOST_REDIRECTS = 10
_MOVED_FOR_GOOD = (301, 308)
_REQUEST_ID_HEADERS = ("x-request-id", "x-amzn-requestid", "x-amz-request-id", "cf-ray")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class HttpProbe(Probe):
    """Succeeds on any status under 400, or on those in `expect_status`."""

    kind: str = "http"
    every: Duration = timedelta(seconds=30)
    timeout: Duration = timedelta(seconds=10)
    url: HttpUrl
    method: Literal["GET", "HEAD"] = "GET"
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    expect_status: tuple[Annotated[int, Field(ge=100, le=599)], ...] = ()
    expect_text: str | None = None
    follow_redirects: bool = False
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

    @property
    def sends_unhashed_settings(self) -> bool:
        return bool(self._request.headers or self._request.parts.query)

    def contradictions(self) -> Iterator[tuple[str, str]]:
        if self.method == "HEAD" and self.expect_text:
            yield "expect_text", "a reply to HEAD has no text; use `method: GET`, or drop this key"

    def ways_out(self, driver: Driver | None) -> tuple[WayOut, ...]:
        return (self._way_to(self._request),)

    def run(self, attempt: Attempt) -> None:
        for key, problem in self.contradictions():
            raise OurFault(f"{key}: {problem}")
        request, started, detoured = self._request, time.monotonic(), False
        for redirects in range(_MOST_REDIRECTS + 1):
            if redirects:
                _begin_again(attempt, redirects, started)
            way = self._way_to(request)
            attempt.ways_out = (way,)
            with Exchange(attempt, request, way, self.layer).reply() as reply:
                _note(attempt, reply)
                location = self._onward(reply)
                body = None if location else self._accept(request, reply)
            if body:
                return self._judge_text(request, reply, body, detoured)
            request = request.redirected(location or "")
            # This is how a site sends a stranger to its login page.
            detoured |= reply.status not in _MOVED_FOR_GOOD
            detoured |= request.parts.path.rstrip("/") != self._request.parts.path.rstrip("/")
            detoured |= request.headers != self._request.headers
        raise OurFault(f"still redirected after {_MOST_REDIRECTS} redirects")

    def _way_to(self, request: Request) -> WayOut:
        return way_to(request.url)

    def _onward(self, reply: Reply) -> str | None:
        is_followed = self.follow_redirects and reply.status not in self.expect_status
        return reply.location if is_followed else None

    def _accept(self, request: Request, reply: Reply) -> Body:
        """The body of a reply whose status is as it should be."""
        if reply.status in self.expect_status if self.expect_status else reply.status < 400:
            return reply.body()
        body = reply.start_of_body()
        # A redirect could point into our own network, whose words must not reach the vendor.
        quote = body.quoted(self._secrets()) if request.host == self._request.host else ""
        detail = f"{reply.reason}{self._place(request)}" + (f": {quote}" if quote else "")
        raise self._challenge(reply, body) or fault_for_status(reply.status, detail)

    def _judge_text(self, request: Request, reply: Reply, body: Body, detoured: bool) -> None:
        text = self.expect_text
        if challenge := self._challenge(reply, body):
            raise challenge
        if not text:
            return
        found = body.holds(text)
        if 300 <= reply.status < 400 and not (found and reply.status in self.expect_status):
            advice = "" if self.follow_redirects else "; correct `url`, or set `follow_redirects`"
            raise OurFault(f"HTTP {reply.status} is a redirect, not the page with {text!r}{advice}")
        if found:
            return
        lacks = f"the reply{self._place(request)} lacks {text!r}"
        if doubt := body.may_hide(text):
            raise OurFault(f"{lacks} as far as we can see, but it {doubt}")
        if detoured:
            raise OurFault(f"{lacks}, but we were redirected there, perhaps to log in")
        raise VendorFault(lacks)

    def _challenge(self, reply: Reply, body: Body) -> Fault | None:
        # A page with the expected text is the vendor's, whatever else it mentions.
        is_the_page = reply.status < 300 and self.expect_text and body.holds(self.expect_text)
        challenge = challenge_in(reply.getheader, b"" if is_the_page else body.content)
        return OurFault(f"HTTP {reply.status} is {challenge}") if challenge else None

    def _place(self, request: Request) -> str:
        """The path is left out, since a redirect's may hold a token."""
        return "" if request is self._request else f" from {request.host}"

    def _secrets(self) -> list[str]:
        """What an error page could repeat of the request."""
        request = self._request
        sent = [word for value in request.headers.values() for word in (value, *value.split()[1:])]
        return [*sent, *request.parts.query.split("&"), *self.secrets(), *proxy_secrets()]

    @cached_property
    def _request(self) -> Request:
        url = self.url.get_secret_value()
        headers = {name.title(): value.get_secret_value() for name, value in self.headers.items()}
        return Request(self.method, url, basic_login(urlsplit(url), "Authorization") | headers)


def _note(attempt: Attempt, reply: Reply) -> None:
    attempt.measurements["status"] = reply.status
    attempt.request_id = next(filter(None, map(reply.getheader, _REQUEST_ID_HEADERS)), None)


def _begin_again(attempt: Attempt, redirects: int, started: float) -> None:
    """The stages are those of the last request, and `redirect_ms` is all that came before it."""
    for stage in STAGES:
        attempt.measurements.pop(f"{stage}_ms", None)
    spent = round((time.monotonic() - started) * 1000, 1)
    attempt.measurements.update(redirects=redirects, redirect_ms=spent)

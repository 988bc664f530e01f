"""Filing as a customer's request in a vendor's Zendesk."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from vendorwatch.claims.bundle import Bundle
from vendorwatch.claims.channels import LOOK_EVERY, Channel, Letter, found_or_missing
from vendorwatch.claims.channels.limits import Limits, attachments_of, fitted
from vendorwatch.claims.channels.web import Rejected, call
from vendorwatch.config.filing import ZendeskFiling
from vendorwatch.deployment import Deployment
from vendorwatch.outbox import CannotLook, Message, NotSent, ReplyLost, Throttled
from vendorwatch.util.files import MEGABYTE

# A comment may have 64 KB, and a character up to four bytes.
_LIMITS = Limits(subject=255, text=16_000, file_bytes=20 * MEGABYTE)
_MOST_PAGES = 100
_UNREADABLE = (ValueError, LookupError, TypeError, RecursionError)
_LOOK_SECONDS = 120  # after which no further page is asked for


class ZendeskChannel(Channel):
    def __init__(self, deployment: Deployment, filing: ZendeskFiling) -> None:
        self._deployment = deployment
        self._filing = filing
        site = urlsplit(filing.url.get_secret_value())
        self._api = f"{site.scheme}://{site.netloc}/api/v2"
        self._name = f"Zendesk at {site.hostname}"
        self._email = filing.email or deployment.config.customer.contact

    def address(self, letter: Letter, bundle: Bundle | None) -> dict[str, Any]:
        payload = fitted(letter, bundle, _LIMITS)
        is_comment = not bundle and self._filing.token and str(letter.in_reply_to).isdigit()
        ticket = letter.in_reply_to if is_comment else None
        return payload | {"to": self._name, "reference": letter.tag, "ticket": ticket}

    def problems(self) -> list[str]:
        if not self._email:
            return ["Zendesk needs `filing.email` or `customer.contact`"]
        try:
            if self._filing.token:
                self._call("GET", "/requests", params={"per_page": 1})
        except (NotSent, ReplyLost) as error:
            return [self._deployment.scrubber.clean(error)]
        return []

    def send(self, message: Message, committing: Callable[[], None]) -> str:
        letter = message.payload
        request: dict[str, Any] = {"comment": {"body": letter["text"]}}
        if letter["ticket"]:
            committing()
            self._call("PUT", f"/requests/{letter['ticket']}", json={"request": request})
            return str(letter["ticket"])
        request["subject"] = letter["subject"]
        request["comment"]["uploads"] = list(self._upload(message))
        fields = self._filing.custom_fields
        request["custom_fields"] = [{"id": id, "value": value} for id, value in fields.items()]
        if not self._filing.token:
            name = self._deployment.config.customer.name or self._email
            request["requester"] = {"name": name, "email": self._email}
        committing()
        response = self._call("POST", "/requests", json={"request": request})
        try:
            return str(int(response.json()["request"]["id"]))
        except _UNREADABLE:
            raise ReplyLost(f"the reply of {self._name} could not be read") from None

    def look(self, message: Message) -> str | None:
        if not self._filing.token:
            raise CannotLook
        mark, ticket = message.payload["mark"], message.payload["ticket"]
        try:
            if ticket:
                comments = self._listed(f"/requests/{ticket}/comments", "comments")
                found = next((ticket for each in comments if mark in each["body"]), None)
            else:
                requests = (r for r in self._listed("/requests", "requests") if r["subject"])
                found = next((each["id"] for each in requests if mark in each["subject"]), None)
        except (NotSent, ReplyLost, *_UNREADABLE) as error:
            if isinstance(error, Rejected) and error.status != 429:
                raise CannotLook from None
            raise Throttled(LOOK_EVERY, f"looking for it failed: {error}") from None
        return found_or_missing(self._deployment, message, found and str(found))

    def _upload(self, message: Message) -> Iterator[str]:
        """An upload that no request takes up expires, so one made twice does no harm."""
        for name, media_type, content in attachments_of(self._deployment, message):
            options = {"params": {"filename": name}, "headers": {"Content-Type": media_type}}
            try:
                response = self._call("POST", "/uploads", data=content, **options)
                yield response.json()["upload"]["token"]
            except (ReplyLost, *_UNREADABLE) as error:
                raise NotSent(f"{name} could not be uploaded: {error}") from None

    def _listed(self, path: str, key: str) -> Iterator[Any]:
        gives_up = time.monotonic() + _LOOK_SECONDS
        for page in range(1, _MOST_PAGES + 1):
            order = {"sort_by": "created_at", "sort_order": "desc", "page": page}
            listing = self._call("GET", path, params=order).json()
            yield from listing[key]
            if not listing.get("next_page"):
                return
            if time.monotonic() > gives_up:
                break
        raise CannotLook

    def _call(self, method: str, path: str, **options: Any) -> Any:
        token = self._filing.token
        login = token and (f"{self._email}/token", token.get_secret_value())
        return call(method, self._api + path, self._name, auth=login, **options)

"""The ways in which a claim reaches a vendor."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from vendorwatch.config.contract import Filing
from vendorwatch.deployment import Deployment
from vendorwatch.outbox import CannotLook, Message, NotSent, Sender

CHANNELS = {"email": "vendorwatch.claims.channels.email:EmailChannel"}


@dataclass(frozen=True)
class Letter:
    claim_id: str
    subject: str
    text: str
    in_reply_to: str | None = None  # the reference of an earlier filing


class Channel(Sender, Protocol):
    def address(self, letter: Letter, bundle_zip: bytes | None) -> dict[str, Any]:
        """The outbox payload, with `to` and `reference` among its keys. It holds no secret."""

    def problems(self) -> list[str]:
        """What would stop a filing. Sends nothing."""


def channel_for(deployment: Deployment, filing: Filing) -> Channel:
    module, _, name = CHANNELS[filing.channel].partition(":")
    channel: Channel = getattr(import_module(module), name)(deployment, filing)
    return channel


class NoChannel:
    """Stands in where a contract lost its `filing` while a message was under way."""

    may_repeat = False

    def address(self, letter: Letter, bundle_zip: bytes | None) -> dict[str, Any]:
        return {"to": "nobody", "reference": letter.claim_id}

    def problems(self) -> list[str]:
        return ["the contract has no `filing`"]

    def send(self, message: Message, committing: Callable[[], None]) -> str:
        raise NotSent(self.problems()[0])

    def look(self, message: Message) -> str | None:
        raise CannotLook

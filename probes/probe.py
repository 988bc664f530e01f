"""What every kind of probe has in common."""

import hashlib
from abc import ABC, abstractmethod
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, field_validator

from probes.attempt import Attempt
from probes.drivers.base import Capability
from probes.durations import Duration
from probes.observation import Layer
from probes.settings import Count, Settings


def _bare(percentage: object) -> str:
    return str(percentage).strip().removesuffix("%")


class Probe(Settings, ABC):
    """A series' settings, and the one attempt that they describe.

    A kind gives `every` and `timeout` their defaults.
    """

    kind: str
    every: Duration
    timeout: Duration
    was: str | None = None
    alert_after: Count = 2
    healthy_above: Annotated[Decimal, Field(gt=1, lt=100), BeforeValidator(_bare)] | None = None

    # The layer that a successful attempt vouches for.
    vouches_for: ClassVar[Layer]

    @field_validator("every")
    @classmethod
    def _at_least_a_second(cls, every: timedelta) -> timedelta:
        if every < timedelta(seconds=1):
            raise ValueError("must be 1s or more")
        return every

    @field_validator("timeout")
    @classmethod
    def _not_zero(cls, timeout: timedelta) -> timedelta:
        if not timeout:
            raise ValueError("must be more than 0s")
        return timeout

    @property
    def needs(self) -> frozenset[Capability]:
        """What the vendor's driver must offer. Empty for a probe that creates nothing."""
        return frozenset()

    @property
    def main_layer(self) -> Layer:
        return self.vouches_for

    @property
    def is_tunnel(self) -> bool:
        return self.kind.endswith("tunnel")

    @cached_property
    def settings_hash(self) -> str:
        # Secrets are dumped as asterisks, so the hash cannot be used to guess one.
        dumped = (
            self.model_dump_json(exclude={"was", "alert_after", "healthy_above"}) + self.subject
        )
        return hashlib.sha256(dumped.encode()).hexdigest()[:12]

    @property
    def subject(self) -> str:
        """What is probed, in words fit for a claim. Holds no secret."""
        return f"{self.kind} canary"

    @abstractmethod
    def run(self, attempt: Attempt) -> None:
        """Tries once. Returns if all is well; otherwise raises a `Fault`."""

"""A contract: its terms, the evidence that measures them, and where claims go."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field, SecretStr

from probes.durations import Duration
from probes.settings import Settings, url_with
from vendorwatch.config.names import ONE_OR_MANY, Address, Name
from vendorwatch.sla.terms import Terms


class Filing(Settings):
    channel: Literal["email"] = "email"
    to: Address
    smtp: Annotated[SecretStr, url_with("smtp", "smtps")]
    sender: Address | None = Field(None, alias="from")
    cc: Annotated[tuple[Address, ...], ONE_OR_MANY] = ()
    review: Duration = timedelta(days=3)
    approval: Literal["automatic", "required"] = "automatic"


class Contract(Terms):
    evidence: Annotated[tuple[Name, ...], Field(min_length=1), ONE_OR_MANY]
    renewal_notice: Duration | None = None
    filing: Filing | None = None

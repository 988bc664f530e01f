"""What a vendor's sandboxes cost, where the list price is not the user's, and their daily cap."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from probes.durations import Duration
from probes.settings import Count, Settings, matching

Price = Annotated[Decimal, Field(ge=0, le=10**6)]


class Spend(Settings):
    per_hour: Price | None = None  # of one sandbox
    billed_in: Duration | None = None  # a sandbox's life is rounded up to a multiple of this
    currency: Annotated[str, matching("[A-Z]{3}", "a currency code, such as EUR")] = "USD"
    max_sandboxes_per_day: Count | None = None

"""The price of one of a vendor's sandboxes: the user's, or else the list price."""

from dataclasses import replace

from probes.drivers.profile import Rate
from vendorwatch.config.vendor import Vendor


def rate_of(vendor: Vendor) -> Rate | None:
    """None where the vendor has no list price and the user has given none."""
    rate, spend = vendor.driver.list_price if vendor.driver else None, vendor.spend
    if spend.per_hour is not None:
        own = rate or Rate(spend.per_hour, "")
        rate = replace(own, per_hour=spend.per_hour, source="your price", currency=spend.currency)
    return replace(rate, billed_in=spend.billed_in) if rate and spend.billed_in else rate

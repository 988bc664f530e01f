"""List prices of one sandbox of the size that a driver asks for. docs/vendors.md has the rates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any

from vendorwatch.config.vendor import Vendor

_HOUR = 3600
_MIB_PER_GIB = 1024


@dataclass(frozen=True)
class Rate:
    per_hour: Decimal
    source: str
    billed_in: timedelta = timedelta(seconds=1)
    currency: str = "USD"


def _e2b(driver: Any) -> Rate:
    per_second = 2 * Decimal("0.000014") + Decimal("0.5") * Decimal("0.0000045")
    return Rate(_HOUR * per_second, "list price of December 2025 for 2 vCPUs and 512 MiB")


def _blaxel(driver: Any) -> Rate:
    per_second = Decimal("0.0000115") * driver.memory_mb / _MIB_PER_GIB
    return Rate(_HOUR * per_second, "list price of December 2026")


def _daytona(driver: Any) -> Rate:
    memory = Decimal("0.0162") * driver.memory_mib / _MIB_PER_GIB
    return Rate(Decimal("0.0504") * driver.cpus + memory, "list price of December 2026")


def _modal(driver: Any) -> Rate:
    cores = Decimal("0.00003942") * Decimal(str(driver.cores))
    memory = Decimal("0.00000667") * driver.memory_mib / _MIB_PER_GIB
    return Rate(_HOUR * (cores + memory), "list price of December 2026")


def _openai(driver: Any) -> Rate:
    per_session = Decimal("0.03") * int(driver.memory.removesuffix("g"))
    return Rate(3 * per_session, "list price of December 2026", timedelta(minutes=20))


def _steel(driver: Any) -> Rate:
    per_hour = Decimal("0.10" if driver.plan == "launch" else "0.08")
    return Rate(per_hour, "list price of August 2026", timedelta(minutes=1))


_LIST_PRICES: dict[str, Callable[[Any], Rate]] = {
    "blaxel": _blaxel,
    "daytona": _daytona,
    "e2b": _e2b,
    "modal": _modal,
    "openai": _openai,
    "steel": _steel,
}


def rate_of(vendor: Vendor) -> Rate | None:
    """None where the vendor has no list price and the user has given none."""
    kind, spend = vendor.driver and vendor.driver.kind, vendor.spend
    rate = _LIST_PRICES[kind](vendor.driver) if kind in _LIST_PRICES else None
    if spend.per_hour is not None:
        own = rate or Rate(spend.per_hour, "")
        rate = replace(own, per_hour=spend.per_hour, source="your price", currency=spend.currency)
    return replace(rate, billed_in=spend.billed_in) if rate and spend.billed_in else rate

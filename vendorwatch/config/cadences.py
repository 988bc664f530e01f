"""The probes that a vendor gets if it names none, and how often each runs there by default."""

from typing import Any

from probes.drivers.base import GENTLE_CRASHES, Capability, Driver
from probes.registry import probe_class


def with_defaults(driver: Driver | None, probe: dict[str, Any]) -> dict[str, Any]:
    defaults = driver.profile.probes if driver else {}
    return {**defaults.get(str(probe["kind"]), {}), **probe}


def starter_probes(driver: Driver | None) -> dict[str, None]:
    if driver is None:
        return {}
    spared = set() if driver.crash_kind in GENTLE_CRASHES else {Capability.CRASH}
    offered, probes = driver.capabilities - spared, driver.profile.probes
    return {k: None for k in probes if probe_class(k).model_validate(probes[k]).needs <= offered}

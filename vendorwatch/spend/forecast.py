"""How many sandboxes the probes, bench and drills create at a vendor, and what a month costs."""

import math
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_UP, Decimal
from fractions import Fraction

from probes.bench.catalogue import WORKLOADS
from probes.bench.settings import BenchSettings, WorkloadName
from probes.drivers.base import Driver
from probes.kinds.idle_expiry import IdleExpiryProbe
from probes.kinds.survival import SurvivalProbe
from probes.probe import Probe
from vendorwatch.config.drills import Drills
from vendorwatch.config.vendor import Vendor
from vendorwatch.sla.money import Money
from vendorwatch.spend.prices import Rate
from vendorwatch.util.instants import HOUR, millis

DAYS_PER_MONTH = 30
_DAY = timedelta(days=1)
# The sandboxes in one attempt, and the seconds that each is assumed to live.
_USUAL = {
    "control_plane": (0, 0),
    "lifecycle": (1, 10),
    "crash_resume": (2, 60),
    "cookies": (2, 30),
}
_OTHERWISE = (1, 30)
_DRILLED_FOR = timedelta(minutes=1)


@dataclass(frozen=True)
class _Usage:
    per_day: Fraction
    life: timedelta
    longest_life: timedelta  # if every attempt ran until its timeout


def sandboxes_per_day(vendor: Vendor) -> int:
    return math.ceil(sum(usage.per_day for usage in _usages(vendor)))


def monthly_cost(vendor: Vendor, rate: Rate, *, at_worst: bool = False) -> Money:
    """Of the probes and the scheduled bench."""
    return _priced(_usages(vendor), rate, at_worst)


def sandboxes_per_drill_day(drills: Drills) -> int:
    return sum(map(_sandboxes_in, drills.planned))


def monthly_cost_of_drills(drills: Drills, rate: Rate, *, at_worst: bool = False) -> Money:
    usages = []
    for name in drills.planned:
        count = _sandboxes_in(name)
        life = _DRILLED_FOR + (drills.away if name == "approval" else timedelta(0))
        usages.append(_Usage(Fraction(count, 7), life, drills.longest / count))
    return _priced(usages, rate, at_worst)


def _sandboxes_in(drill: str) -> int:
    return 2 if drill == "worker" else 1


def _priced(usages: list[_Usage], rate: Rate, at_worst: bool) -> Money:
    hours = Fraction(0)
    for usage in usages:
        steps = math.ceil((usage.longest_life if at_worst else usage.life) / rate.billed_in)
        hours += usage.per_day * DAYS_PER_MONTH * Fraction(steps * millis(rate.billed_in), HOUR)
    amount = rate.per_hour * hours.numerator / hours.denominator
    return Money(amount.quantize(Decimal("0.01"), ROUND_UP), rate.currency)


def _usages(vendor: Vendor) -> list[_Usage]:
    driver = vendor.driver
    if driver is None:
        return []
    canaries = [_usage(probe, driver) for probe in vendor.probes.values() if probe.needs]
    return canaries + (_bench_usages(vendor.bench, driver) if vendor.bench else [])


def _bench_usages(bench: BenchSettings, driver: Driver) -> list[_Usage]:
    if bench.every is None:
        return []
    minute = timedelta(minutes=1)
    usual = {
        WorkloadName.LIFECYCLE: (bench.rounds, minute / 2),
        WorkloadName.BUILD: (bench.crashes + 1, minute),
        WorkloadName.DISK: (1, bench.sustain + minute),
    }
    runs, usages = Fraction(millis(_DAY), millis(bench.every)), []
    for name in set(bench.workloads):
        if WORKLOADS[name].needs <= driver.capabilities:
            count, life = usual.get(name, (1, 5 * minute))
            longest = timedelta(seconds=WORKLOADS[name].most_seconds(bench)) / count
            usages.append(_Usage(runs * count, life, max(life, longest)))
    return usages


def _usage(probe: Probe, driver: Driver) -> _Usage:
    if isinstance(probe, SurvivalProbe):
        life = min(probe.lifetime, driver.longest_lifetime or probe.lifetime)
        return _Usage(Fraction(millis(_DAY), millis(life)), life, life)
    attempts = Fraction(millis(_DAY), millis(probe.every))
    if isinstance(probe, IdleExpiryProbe):
        life = min(probe.every, getattr(driver, "idle_lifetime", probe.every))
        return _Usage(attempts, life, life)
    count, seconds = _USUAL.get(probe.kind, _OTHERWISE)
    life = min(timedelta(seconds=seconds) + getattr(probe, "hold", timedelta(0)), probe.timeout)
    # An attempt's sandboxes follow one another, and a series runs one attempt at a time.
    longest = min(probe.timeout, probe.every) / max(count, 1)
    return _Usage(attempts * count, life, max(life, longest))

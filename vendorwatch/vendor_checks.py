"""What `check` asks of each vendor: that its key works, what it will cost, and that it conforms."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from probes.attempt import Attempt
from probes.conformance.suite import conform
from probes.control_plane import ControlPlaneProbe
from probes.deadline import Deadline
from probes.drivers.base import Driver
from probes.durations import format_duration
from probes.faults import Fault, OurFault
from vendorwatch.config.vendor import Vendor
from vendorwatch.deployment import Deployment
from vendorwatch.errors import InputError
from vendorwatch.evidence.observations import Stream
from vendorwatch.finding import Finding, Level
from vendorwatch.spend.cap import daily_cap
from vendorwatch.spend.forecast import monthly_cost, sandboxes_per_day
from vendorwatch.spend.prices import rate_of
from vendorwatch.watch.journal import LedgerJournal
from vendorwatch.watch.reaper import reap

_LIVE_SERIES = "check --live"  # no probe can have this name
_SIDE_BY_SIDE = 4


def vendor_findings(deployment: Deployment) -> Iterator[Finding]:
    """Creates nothing."""
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
        for found in pool.map(_of_vendor, deployment.config.vendors.items()):
            yield from found


def live_findings(deployment: Deployment, vendor: str) -> Iterator[Finding]:
    """The conformance suite. Its sandboxes are leased like a canary's, but give no evidence."""
    driver = deployment.config.vendor(vendor).driver
    if driver is None:
        raise InputError(f"{vendor} has no `driver`, so there is nothing to try")
    if problems := driver.problems():
        yield from (Finding(Level.PROBLEM, f"{vendor} driver", each) for each in problems)
        return
    reap(deployment, [vendor])
    journal = LedgerJournal(deployment, Stream(vendor, _LIVE_SERIES, deployment.config.vantage))
    try:
        for each in conform(driver, journal):
            subject = f"{vendor} {each.trial}"
            if each.fault is None:
                yield Finding(Level.OK, subject, f"passed in {each.seconds:.1f} s")
            else:
                stage = f"{each.stage}: " if each.stage else ""
                yield Finding(Level.PROBLEM, subject, stage + _described(each.fault))
    finally:
        journal.let_go()


def _of_vendor(named: tuple[str, Vendor]) -> list[Finding]:
    name, vendor = named
    if vendor.driver is None:
        return []
    found = [Finding(level, f"{name} driver", said) for level, said in _driver(vendor.driver)]
    return found + [Finding(level, f"{name} canaries", said) for level, said in _spend(vendor)]


def _driver(driver: Driver) -> list[tuple[Level, str]]:
    if problems := driver.problems():
        return [(Level.PROBLEM, problem) for problem in problems]
    probe = ControlPlaneProbe()
    if driver.kind == "local" or not probe.needs <= driver.capabilities:
        return [(Level.OK, driver.kind)]
    try:
        driver.prepare()
        probe.run(Attempt(Deadline(probe.timeout.total_seconds()), driver))
    except OurFault as fault:
        return [(Level.PROBLEM, _described(fault))]
    except Fault as fault:
        return [(Level.WARNING, f"the vendor did not confirm the credentials: {_described(fault)}")]
    return [(Level.OK, f"{driver.kind} accepts the credentials")]


def _spend(vendor: Vendor) -> Iterator[tuple[Level, str]]:
    planned, cap, rate = sandboxes_per_day(vendor), daily_cap(vendor), rate_of(vendor)
    if not vendor.probes:
        yield Level.WARNING, "it has no `probes`"
        return
    every = (f"{name} every {format_duration(each.every)}" for name, each in vendor.probes.items())
    yield Level.OK, ", ".join(every)
    if cap is None and rate is None:
        return
    if cap is not None and planned > cap:
        yield Level.PROBLEM, f"they need {planned:,} sandboxes a day, but the cap is {cap:,}"
    else:
        yield Level.OK, f"{planned:,} sandboxes a day" + (f", capped at {cap:,}" if cap else "")
    if rate:
        usual, worst = monthly_cost(vendor, rate), monthly_cost(vendor, rate, at_worst=True)
        bound = f", or {worst} if all time out" if worst != usual else ""
        hourly = f"{rate.per_hour.normalize():f} {rate.currency} an hour"
        yield Level.OK, f"about {usual} a month{bound} ({hourly}, {rate.source})"
    elif planned:
        yield Level.WARNING, "there is no list price; set `spend.per_hour` to price them"


def _described(fault: Fault) -> str:
    return fault.cause + (f" (request {fault.request_id})" if fault.request_id else "")

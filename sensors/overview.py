"""Deciding when the overview is drawn again."""

import time
from dataclasses import dataclass

import dagster as dg

from assets.overview import KEY, Overview
from assets.pages import shown
from vendorwatch.compliance.health import VendorDay
from vendorwatch.util.instants import MINUTE, Instant

_READING_SECONDS = 15  # of the minute that a tick may take
_Days = dict[str, tuple[VendorDay, str]]  # by vendor, each with the gist of its health at the time


@dataclass
class Allowance:
    """Lets `burst` things happen at once, and then one in each `refill`."""

    burst: int
    refill: int
    _full_at: Instant = 0

    def take(self, now: Instant) -> bool:
        room = self.burst * self.refill
        full_at = min(max(self._full_at, now), now + room)  # the clock may have been set back
        is_allowed = full_at + self.refill <= now + room
        self._full_at = full_at + self.refill * is_allowed
        return is_allowed


class OverviewKeeper:
    def __init__(self) -> None:
        self._gist: str | None = None
        self._health: dict[str, str] = {}
        self._failing: set[str] = set()
        self._checks: dict[str, object] = {}
        self._drawn_at = 0
        self._read: _Days = {}
        # A probe that flaps would otherwise write an event with every tick.
        self._changes_of_health = Allowance(20, 2 * MINUTE)

    @property
    def is_behind(self) -> bool:
        """Some vendors' days are yet to be read, so `show` should be called again soon."""
        return bool(self._read)

    def show(self, instance: dg.DagsterInstance, view: Overview, figures_last: int) -> None:
        """At once for news. Figures that only grow, such as time down, wait for `figures_last`."""
        health = {vendor: view.health_gist(vendor) for vendor in view.states}
        changed = [vendor for vendor, gist in health.items() if gist != self._health.get(vendor)]
        is_due = view.gist != self._gist or not 0 <= view.now - self._drawn_at < figures_last
        if not (self.is_behind or is_due or (changed and self._changes_of_health.take(view.now))):
            return
        read, self._read = self._read, {}  # so that after an error nothing old is kept
        _read_more_days(read, view, health)
        if health.keys() - read.keys():
            self._read = read
            return
        view.days = {vendor: day for vendor, (day, _) in read.items()}
        self._draw(instance, view)
        failing = set(view.failing_vendors)
        for vendor in sorted((failing | self._failing).intersection(changed)):
            instance.report_runless_asset_event(view.day_event(vendor))
        self._gist, self._failing, self._drawn_at = view.gist, failing, view.now
        self._health = {vendor: gist for vendor, (_, gist) in read.items()}

    def _draw(self, instance: dg.DagsterInstance, view: Overview) -> None:
        metadata = view.metadata()
        if shown(instance, KEY).get("version") == metadata["version"]:
            return
        last = instance.get_latest_materialization_event(KEY)
        if last is None or last.run_id:  # the UI drops a run's checks once there is a later event
            self._checks.clear()
        instance.report_runless_asset_event(dg.AssetMaterialization(KEY, metadata=metadata))
        for check in view.checks():
            if self._checks.get(check["check_name"]) != check:
                instance.report_runless_asset_event(dg.AssetCheckEvaluation(**check))
                self._checks[check["check_name"]] = check


def _read_more_days(read: _Days, view: Overview, health: dict[str, str]) -> None:
    """Until time is up. Thousands of series can take several ticks."""
    stops_at = time.monotonic() + _READING_SECONDS
    for vendor in [each for each in health if each not in read]:
        read[vendor] = view.read_day(vendor), health[vendor]
        if time.monotonic() >= stops_at:
            return

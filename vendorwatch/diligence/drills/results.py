"""Drill results in the ledger, and what they say in words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import func, select

from probes.drivers.base import Capability
from probes.observation import Measurement
from vendorwatch.config.model import Config
from vendorwatch.deployment import Deployment
from vendorwatch.ledger.schema import drills
from vendorwatch.util.formatting import length, plural
from vendorwatch.util.instants import DAY, HOUR, SECOND, Instant, iso

TITLES = {
    "worker": "Worker replaced",
    "login": "Login expired",
    "slack": "Slack reply lost",
    "approval": "Approver away",
}
# The schedule ticks hourly. Without the slack each run would slip an hour later than the last.
_WEEK = 7 * DAY - HOUR // 2


class DrillResult(NamedTuple):
    vendor: str
    drill: str
    agent: str
    owner: str
    criteria: Mapping[str, float]
    at: Instant
    seconds: float | None = None  # None until it has finished
    outcome: str = "unknown"  # or `passed` or `failed`
    cause: str | None = None
    measurements: Mapping[str, Measurement] = {}

    @property
    def finding(self) -> str:
        return self.cause or _what_happened(self.drill, self.measurements)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"at": iso(self.at), "finding": self.finding}


def _what_happened(drill: str, seen: Mapping[str, Any]) -> str:
    if drill == "worker":
        resumed = f"resumed at “{seen['resumed_at']}”" if seen["resumed_at"] else "finished"
        redone = plural(seen["steps_redone"], "step")
        return f"{resumed} after {seen['recovery_seconds']:.1f} s, {redone} redone"
    if drill == "login":
        steps = seen.get("steps_dropped")
        dropped = f"{plural(steps, 'step')} dropped, " if steps else ""
        return (
            f"{'signed in again' if seen['signed_in_again'] else 'did not sign in again'}, "
            f"{plural(seen['acts_logged_out'], 'act')} while logged out, {dropped}"
            f"{'a' if seen['dead_tokens_kept'] else 'no'} dead token in the checkpoint"
        )
    if drill == "slack":
        return f"{plural(seen['messages'], 'message')}, {plural(seen['duplicates'], 'duplicate')}"
    held = " and ".join(name for name in ("memory", "files") if seen[f"{name}_held"]) or "nothing"
    back = seen["return_seconds"]
    return (
        f"{held} held for {length(round(seen['away_seconds'] * SECOND))}"
        f"{' paused' if seen['paused'] else ''}; "
        + ("no action followed" if back is None else f"acted {back:.1f} s after the approval")
    )


def latest_drills(deployment: Deployment) -> list[DrillResult]:
    """The last finished run of each planned drill, at each vendor that is still in the config."""
    finished = select(func.max(drills.c.id)).where(drills.c.seconds.is_not(None))
    query = select(*(drills.c[name] for name in DrillResult._fields))
    query = query.where(drills.c.id.in_(finished.group_by(drills.c.vendor, drills.c.drill)))
    config, current = deployment.config, deployment.vendor_names.current
    rows = deployment.ledger.rows(query.order_by(drills.c.id))
    found = {(current(row.vendor), row.drill): row for row in rows}
    wanted = [(vendor, drill) for drill in config.drills.planned for vendor in config.vendors]
    return [DrillResult._make(found[key])._replace(vendor=key[0]) for key in wanted if key in found]


def drillable(config: Config) -> list[str]:
    drivers = {name: vendor.driver for name, vendor in config.vendors.items()}
    return [name for name, each in drivers.items() if each and Capability.EXEC in each.capabilities]


def vendors_due_a_drill(deployment: Deployment) -> list[str]:
    last = func.max(drills.c.at)
    rows = deployment.ledger.rows(
        select(drills.c.vendor, last).group_by(drills.c.vendor).order_by(last)
    )
    drilled = {deployment.vendor_names.current(vendor): at for vendor, at in rows}
    config = deployment.config
    weekly = [name for name, each in config.vendors.items() if config.drills.are_weekly_at(each)]
    return [name for name in weekly if deployment.now() - drilled.get(name, 0) >= _WEEK]

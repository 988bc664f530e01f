"""UptimeRobot's reply to `getMonitors` with `logs=1`, in version 2 of its API."""

from typing import Any

from pydantic import BaseModel, Field

from probes.observation import Outcome
from vendorwatch.importers.monitors.choosing import chosen
from vendorwatch.importers.shapes.change_order import Change
from vendorwatch.importers.shapes.context import Importing
from vendorwatch.importers.shapes.outages import Outages, stretches_between
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import SECOND
from vendorwatch.util.json_shapes import Time, shaped

_OUTCOMES = {1: Outcome.FAILED, 2: Outcome.OK}  # 98 is "started" and 99 "paused"


class _Log(BaseModel):
    type: int
    datetime: Time
    duration: int = Field(ge=0)
    reason: dict[str, Any] | None = None


class _Monitor(BaseModel):
    id: int | str
    friendly_name: str
    url: str = ""
    logs: list[_Log] | None = None


class _Reply(BaseModel):
    monitors: list[_Monitor] = []
    error: dict[str, Any] | None = None


def read_monitors(document: Any, place: str, job: Importing) -> Outages:
    reply, clean = shaped(_Reply, document, place), job.deployment.scrubber.clean
    if reply.error:
        raise InputError(
            f"{place}: UptimeRobot's reply is an error: {clean(reply.error.get('type'))}"
        )
    monitor = chosen(reply.monitors, lambda m: (m.friendly_name, str(m.id), m.url), place, job)
    if monitor.logs is None:
        raise InputError(f"{place}: the monitor has no `logs`; ask getMonitors with logs=1")
    changes = []
    for log in monitor.logs:
        outcome, why = _OUTCOMES.get(log.type, Outcome.UNKNOWN), (log.reason or {}).get("detail")
        changes.append(Change(log.datetime, outcome, log.duration * SECOND, clean(why or "")))
    return stretches_between(changes, job)

"""Every kind of probe and driver, imported only when a config names it."""

from importlib import import_module
from typing import Any

from probes.drivers.base import Driver
from probes.probe import Probe
from probes.settings import unknown_name

PROBES = {
    "crash_resume": "probes.crash_resume:CrashResumeProbe",
    "fsync": "probes.fsync:FsyncProbe",
    "http": "probes.http:HttpProbe",
    "lifecycle": "probes.lifecycle:LifecycleProbe",
    "pause_resume": "probes.pause_resume:PauseResumeProbe",
    "survival": "probes.survival:SurvivalProbe",
    "tunnel": "probes.tunnel:TunnelProbe",
}

DRIVERS = {
    "command": "probes.drivers.command:CommandDriver",
    "local": "probes.drivers.local:LocalDriver",
}

DRIVER_ENTRY_POINTS = "vendorwatch.drivers"


def probe_class(kind: str) -> type[Probe]:
    found: type[Probe] = _load("probe kind", kind, PROBES)
    return found


def driver_class(kind: str) -> type[Driver]:
    known = DRIVERS if kind in DRIVERS else _installed_drivers() | DRIVERS
    found: type[Driver] = _load("driver kind", kind, known)
    return found


def _installed_drivers() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=DRIVER_ENTRY_POINTS)}


def _load(what: str, kind: str, known: dict[str, str]) -> Any:
    if kind not in known:
        raise ValueError(unknown_name(what, kind, list(known)))
    module, _, name = known[kind].partition(":")
    return getattr(import_module(module), name)

"""The probes that a vendor gets if it names none, and how often each runs there by default."""

from typing import Any

from probes.drivers.base import CrashKind, Driver
from probes.registry import probe_class

# In addition to these, a probe's kind has defaults of its own.
_SANDBOXES = {"fsync": {"every": "6h"}, "pause_resume": {"every": "3h"}}
_CLUSTER = {
    "lifecycle": {"timeout": "4m"},  # the autoscaler may have to add a node
    # Each of these provisions a disk.
    "fsync": {"every": "6h", "timeout": "10m"},
    "crash_resume": {"every": "24h", "timeout": "20m"},
}
_DEFAULTS: dict[str, dict[str, dict[str, str]]] = {
    **dict.fromkeys(("blaxel", "daytona", "e2b", "modal", "space"), _SANDBOXES),
    **dict.fromkeys(("gke", "kubernetes", "nirvana"), _CLUSTER),
    # The shortest container is billed for 20 minutes.
    "openai": {"lifecycle": {"every": "3h"}, "files": {"every": "6h"}},
    "ssh": {"lifecycle": {"every": "1m"}, "fsync": {"every": "1h"}},
    "steel": {},
}
_STARTERS = (
    *("control_plane", "lifecycle", "browser", "files", "cookies"),
    *("fsync", "pause_resume", "crash_resume"),
)
# Any other crash takes down a whole machine, or is one that not every account is allowed.
GENTLE_CRASHES = (CrashKind.PROCESS_KILL, CrashKind.TEARDOWN)


def with_defaults(driver: Driver | None, probe: dict[str, Any]) -> dict[str, Any]:
    defaults = _DEFAULTS.get(driver.kind, {}) if driver else {}
    return defaults.get(str(probe["kind"]), {}) | probe


def starter_probes(driver: Driver | None) -> dict[str, None]:
    if driver is None or driver.kind not in _DEFAULTS:
        return {}
    kinds = [
        kind
        for kind in _STARTERS
        if probe_class(kind).model_validate({}).needs <= driver.capabilities
    ]
    if "browser" in kinds:
        kinds.remove("lifecycle")  # `browser` does the same and more
    if "crash_resume" in kinds and driver.crash_kind not in GENTLE_CRASHES:
        kinds.remove("crash_resume")
    return dict.fromkeys(kinds)

"""What every workload has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field

from probes.attempt import Attempt
from probes.bench.settings import BenchSettings
from probes.drivers.base import Capability


@dataclass
class Progress:
    """Filled in as a workload runs, beside its attempt's measurements."""

    done: float = 0.0  # from 0 to 1
    curves: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    run: Callable[[Attempt, BenchSettings, Progress], None]
    needs: frozenset[Capability]
    most_seconds: Callable[[BenchSettings], float]

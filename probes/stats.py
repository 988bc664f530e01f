"""Percentiles of measured samples."""

import math
from collections.abc import Sequence


def percentile(samples: Sequence[float], percent: float) -> float:
    """By nearest rank, so the figure is always one that was measured."""
    return sorted(samples)[max(0, math.ceil(len(samples) * percent / 100) - 1)]


def percentiles_ms(name: str, nanoseconds: Sequence[float]) -> dict[str, float]:
    """`NAME_p50_ms`, `NAME_p95_ms` and `NAME_p99_ms`; nothing if there are no samples."""
    return {
        f"{name}_p{percent}_ms": round(percentile(nanoseconds, percent) / 1e6, 6)
        for percent in (50, 95, 99)
        if nanoseconds
    }

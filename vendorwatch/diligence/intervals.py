"""Exact confidence intervals, which hold even when the events are few or none."""

from typing import NamedTuple

from scipy import stats


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * each for each in self))


def proportion(events: int, trials: int, confidence: float) -> Estimate:
    """Clopper and Pearson's interval."""
    low, high = stats.binomtest(events, trials).proportion_ci(confidence, method="exact")
    return Estimate(events / trials, float(low), float(high))


def frequency(events: int, exposure: float, confidence: float) -> Estimate:
    """Garwood's interval for events per unit of exposure."""
    tail = (1 - confidence) / 2
    low = stats.gamma.ppf(tail, events) if events else 0
    high = stats.gamma.ppf(1 - tail, events + 1)
    return Estimate(events, float(low), float(high)).times(1 / exposure)


def chance_if_alike(first: tuple[int, int], second: tuple[int, int]) -> float:
    """Fisher's two-sided p-value for two counts of (events, trials)."""
    table = [(events, trials - events) for events, trials in (first, second)]
    return float(stats.fisher_exact(table).pvalue)

"""An audit as one picture. Time that the history does not cover is hatched."""

import io
from bisect import bisect_right

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vendorwatch.diligence.audit.auditing import Audit
from vendorwatch.diligence.audit.summary import layer_word
from vendorwatch.util.instants import HOUR, MINUTE, date_of

_COLOUR, _ALARM = "#3b6ea5", "#b3432b"
_BANDS = {
    "< 30 min": 30 * MINUTE,
    "< 1 h": HOUR,
    "< 2 h": 2 * HOUR,
    "< 4 h": 4 * HOUR,
    "< 12 h": 12 * HOUR,
}
_FIRST_BAND_OVER_TWO_HOURS = 3


def plot(audit: Audit, file_type: str) -> bytes:
    picture = Figure(figsize=(11, 6.6), layout="constrained")
    axes = picture.subplot_mosaic("aaabbb;ccddee")
    _by_month(axes["a"], audit, "Incidents begun", [m.incidents for m in audit.months])
    _by_month(axes["b"], audit, "Hours in an incident", [m.down / HOUR for m in audit.months])
    _banded(axes["c"], "Duration", audit.durations.each, len(_BANDS) + 1)
    silences = [gap.length - 1 for _, gap in audit.silences]
    _banded(axes["d"], "Longest silence in an incident", silences, _FIRST_BAND_OVER_TWO_HOURS)
    layers = {layer_word(layer): count for layer, count in audit.layers.most_common()}
    _counts(axes["e"], "Layers hit", layers, len(layers))
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
        each.tick_params(labelsize=9)
    picture.suptitle(
        f"{audit.vendor}: status page, {date_of(audit.period.start)} to "
        f"{date_of(audit.period.end - 1)}"
        + ("\nHatched: not covered by the history" if audit.coverage < 1 else "")
    )
    saved = io.BytesIO()
    picture.savefig(saved, format=file_type, dpi=110)
    return saved.getvalue()


def _by_month(axes: Axes, audit: Audit, title: str, values: list[float]) -> None:
    places, top = range(len(values)), 1.15 * max(values) or 1
    unknown = [float(1 - month.coverage) * top for month in audit.months]
    bottoms = [top - height for height in unknown]
    axes.bar(places, unknown, 1, bottoms, fill=False, hatch="//", edgecolor="0.8", lw=0)
    bars = axes.bar(places, values, 0.7, color=_COLOUR)
    if len(values) <= 18:
        shown = zip(values, audit.months, strict=True)
        axes.bar_label(bars, [f"{round(v, v < 10):g}" * m.is_known for v, m in shown], fontsize=8)
    ticks = places[:: len(values) // 14 + 1]
    axes.set_xticks(ticks, [audit.months[at].label for at in ticks], rotation=45, ha="right")
    axes.set(title=title, ylim=(0, top))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _banded(axes: Axes, title: str, lengths: list[int], alarming_from: int) -> None:
    names = [*_BANDS, "longer"]
    bands = [names[bisect_right(list(_BANDS.values()), each)] for each in lengths]
    _counts(axes, title, {name: bands.count(name) for name in names}, alarming_from)


def _counts(axes: Axes, title: str, counts: dict[str, int], alarming_from: int) -> None:
    colours = [_COLOUR if at < alarming_from else _ALARM for at in range(len(counts))]
    bars = axes.barh(list(counts), list(counts.values()), color=colours)
    axes.bar_label(bars, padding=3, fontsize=8)
    axes.set(title=title, xlabel="incidents", xlim=(0, 1.15 * max([1, *counts.values()])))
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))

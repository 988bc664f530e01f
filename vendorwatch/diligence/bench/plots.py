"""Benchmark results as one picture, with a colour for each vendor."""

import io
import math
from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vendorwatch.diligence.bench.results import BenchResult
from vendorwatch.diligence.bench.table import STEPS, checkpoint_sizes, figure

_COLUMNS = 3


class _Panels:
    def __init__(self, results: Sequence[BenchResult]) -> None:
        self._results = results
        vendors = dict.fromkeys(each.vendor for each in results)
        self.colours = {vendor: f"C{number}" for number, vendor in enumerate(vendors)}
        self.painters: list[tuple[str, Callable[[Axes], None]]] = []

    def bars(self, title: str, workload: str, names: Mapping[str, str]) -> None:
        """A group of bars for each label in `names`, which gives the measurement to show."""
        values = {
            (each.vendor, label): value
            for each in self._results
            for label, name in names.items()
            if each.workload == workload
            and isinstance(value := each.measurements.get(name), int | float)
        }
        labels = [label for label in names if any(label == shown for _, shown in values)]
        vendors = list(self.colours)
        width = 0.8 / len(vendors)

        def place_of(vendor: str, label: str) -> float:
            return labels.index(label) - 0.4 + width * (vendors.index(vendor) + 0.5)

        def paint(axes: Axes) -> None:
            for (vendor, label), value in values.items():
                place = place_of(vendor, label)
                bar = axes.barh(place, value, width * 0.9, color=self.colours[vendor])
                axes.bar_label(bar, [figure(value)], padding=3, fontsize=8)
            if any(labels):
                axes.set_yticks(range(len(labels)), labels)
            else:  # a bar of zero has no colour to tell its vendor by
                axes.set_yticks([place_of(*key) for key in values], [name for name, _ in values])
            axes.set(ylim=(len(labels) - 0.5, -0.5), xlim=(0, 1.2 * max(values.values()) or 1))
            axes.locator_params(axis="x", nbins=4)

        if values:
            self.painters.append((title, paint))

    def throughput(self) -> None:
        runs = [each for each in self._results if each.curves.get("mib_per_second")]

        def paint(axes: Axes) -> None:
            for each in runs:
                curve = each.curves["mib_per_second"]
                shares = [100 * (number + 0.5) / len(curve) for number in range(len(curve))]
                axes.plot(shares, curve, color=self.colours[each.vendor])
            top = max(max(each.curves["mib_per_second"]) for each in runs)
            axes.set(xlabel="% of the run", xlim=(0, 100), ylim=(0, 1.1 * top or 1))
            axes.set_xticks(range(0, 101, 25))

        if runs:
            self.painters.append(("Sustained O_DIRECT writes, MiB/s", paint))


def plot(results: Sequence[BenchResult], file_type: str) -> bytes | None:
    """None if no result has a figure to show."""
    panels, sizes = _Panels(results), checkpoint_sizes(results)
    for percent in (50, 99):
        steps = {step: f"{step}_p{percent}_ms" for step in STEPS}
        panels.bars(f"Lifecycle, p{percent} ms", "lifecycle", steps)
    panels.bars("git status, ms", "git_status", {"warm": "warm_ms", "resumed": "cold_ms"})
    rates = {f"{size:,}": f"commits_per_second_{size}" for size in sizes}
    panels.bars("Checkpoints, commits/s", "checkpoints", rates)
    tails = {f"{size:,}": f"commit_{size}_p99_ms" for size in sizes}
    panels.bars("Checkpoints, p99 ms", "checkpoints", tails)
    panels.bars("Crashed build, compiles wasted", "build", {"": "compiles_wasted"})
    panels.bars("Crashed build, s per interruption", "build", {"": "seconds_per_interruption"})
    panels.bars("Random 4 KiB, IOPS", "disk", {"read": "read_iops", "write": "write_iops"})
    panels.throughput()
    if not panels.painters:
        return None

    columns = min(_COLUMNS, len(panels.painters))
    rows = math.ceil(len(panels.painters) / columns)
    height = max(2.6, 0.6 * len(panels.colours) + 0.8)
    picture = Figure(figsize=(4.2 * columns, height * rows + 0.5), layout="constrained")
    for number, (title, paint) in enumerate(panels.painters, 1):
        axes = picture.add_subplot(rows, columns, number)
        axes.set_title(title, loc="left", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        paint(axes)
    liars = {each.vendor for each in results if each.measurements.get("fsync_verdict") == "no_op"}
    keys = [
        Patch(color=colour, label=vendor + (" (fsync does nothing)" if vendor in liars else ""))
        for vendor, colour in panels.colours.items()
    ]
    picture.legend(handles=keys, loc="outside upper center", ncols=columns + 1, frameon=False)
    output = io.BytesIO()
    picture.savefig(output, format=file_type, dpi=110)
    return output.getvalue()

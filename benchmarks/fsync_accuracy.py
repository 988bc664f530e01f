"""The fsync verdict, and our p50 over fio's. As root: python -m benchmarks.fsync_accuracy [RUNS]"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from testbed.scenarios import disk_console

TRUTH = {
    "host": "synced",
    "honest": "synced",
    "ephemeral": "no_op",
    "eatmydata": "no_op",
    "volatile": "no_op",
}
TOLERANCE = 0.15


def main(runs=20):
    missed = False
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        console = disk_console(Path(folder))
        for vendor, truth in TRUTH.items():
            seen = [console.probe(vendor, "fsync")["measurements"] for _ in range(runs)]
            right = sum(each["verdict"] == truth for each in seen)
            ours, fios = (
                [1000 * each[f"{by}fsync_p50_ms"] for each in seen] for by in ("", "fio_")
            )
            ratios = [our / fio for our, fio in zip(ours, fios, strict=True)]
            close = sum(abs(ratio - 1) <= TOLERANCE for ratio in ratios)
            print(
                f"{vendor}: {truth} in {right} of {runs}; p50 {median(ours):.2f} µs,"
                f" fio {median(fios):.2f} µs; ratio {median(ratios):.2f}"
                f" ({min(ratios):.2f} to {max(ratios):.2f}), within 15% in {close}",
                flush=True,
            )
            missed |= right < runs or abs(median(ratios) - 1) > TOLERANCE
    return missed


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

"""Every agent through every drill, on three drivers. As root: python -m benchmarks.drills"""

import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from testbed.cluster import running_cluster
from testbed.console import Console
from testbed.drills import FLAWS, drilling, is_caught, not_passed
from testbed.vendors import STAND_INS


@contextmanager
def local(folder):
    yield {"kind": "local"}, lambda: list(folder.glob(".vendorwatch/local/*/*"))


@contextmanager
def daytona(folder):
    with STAND_INS["daytona"](folder / "cloud") as vendor:
        yield vendor.settings(), vendor.leftovers


@contextmanager
def kubernetes(folder):
    with running_cluster() as cluster:
        yield cluster.settings(volumes=len(FLAWS) + 1, power_cut=True), cluster.leftovers


def main():
    missed = False
    for place in (local, daytona, kubernetes):
        if sys.argv[1:] and place.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as name, place(Path(name)) as (driver, leftovers):
            console = Console(Path(name))
            for flaw in (None, *FLAWS):
                config = {"vendors": {"acme": {"driver": driver}}, "drills": drilling(flaw)}
                Path(name, "vendorwatch.yaml").write_text(json.dumps({"version": 1} | config))
                results = console.run("drill", "acme", "--json").json
                right = is_caught(flaw, results) if flaw else not not_passed(results)
                missed |= not right
                print(
                    f"{place.__name__} {flaw or 'reference'}: {'right' if right else 'WRONG'}, "
                    f"{results[0]['measurements'].get('crash_kind')}, {not_passed(results)}",
                    flush=True,
                )
            print(f"{place.__name__}: {len(leftovers())} left behind", flush=True)
            missed |= bool(leftovers())
    return missed


if __name__ == "__main__":
    sys.exit(main())

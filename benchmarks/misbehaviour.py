"""Sandboxes that misbehave, and kill -9 in each call. As root: python -m benchmarks.misbehaviour"""

import sys
import tempfile
from itertools import count
from pathlib import Path

from testbed.scenarios import MISBEHAVIOURS, kill_during_call, misbehaving_console


def main():
    missed = False
    for name, misbehaviour in MISBEHAVIOURS.items():
        with tempfile.TemporaryDirectory() as folder:
            console = misbehaving_console(Path(folder), misbehaviour)
            finished = console.run("probe", "acme", "crash_resume", "--json")
        seen = finished.json
        print(
            f"{name}: {seen['outcome']} after {seen['seconds']:.2f} s, in"
            f" {finished.peak_mib:.0f} MiB: {seen['cause'][:60]}"
        )
        missed |= seen["outcome"] != misbehaviour.outcome or misbehaviour.cause not in seen["cause"]
    for number in count(1):
        with tempfile.TemporaryDirectory() as folder:
            call, before, after = kill_during_call(Path(folder), number)
        missed |= bool(after)
        if call is None:
            break
        print(f"killed in call {number}, {call}: {len(before)} left, then {len(after)}", flush=True)
    return missed


if __name__ == "__main__":
    sys.exit(main())

"""Is crash_resume right every time? As root: python -m benchmarks.power_cuts [ROUNDS]"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from testbed.scenarios import disk_console

CHECKPOINTS = 5000


def is_right(vendor, observation):
    seen = observation["measurements"]
    if seen.get("acknowledged") != CHECKPOINTS or not seen.get("replaced"):
        return False
    if vendor in ("eatmydata", "volatile"):
        return observation["outcome"] == "failed" and seen["lost"] > 0
    grade = "failure_durable" if vendor == "honest" else "survives_replacement"
    return (observation["outcome"], seen.get("lost"), seen.get("grade")) == ("ok", 0, grade)


def main(rounds=50):
    wrong = 0
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        console = disk_console(Path(folder), CHECKPOINTS)
        for vendor in ("honest", "eatmydata", "volatile", "process_kill"):
            count = rounds if vendor != "process_kill" else max(1, rounds // 5)
            observations = [console.probe(vendor, "crash_resume") for _ in range(count)]
            right = [each["measurements"] for each in observations if is_right(vendor, each)]
            for each in (each for each in observations if not is_right(vendor, each)):
                print("WRONG", each)
            wrong += count - len(right)
            lost = [each["lost"] for each in right] or [0]
            delay = median([each["ack_to_crash_ms"] for each in right] or [0])
            print(
                f"{vendor}: right {len(right)} of {count}; lost {min(lost)} to {max(lost)};"
                f" median {delay:.0f} ms from the last acknowledgement to the crash",
                flush=True,
            )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

"""fio's sync latency, as a second opinion. Most images lack fio, and that is no fault."""

from __future__ import annotations

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

TURN_BLOCKS = 10
_JOB = (
    "fio --name=fio --filename=fio --rw=write --bs=4096 --ioengine=sync --fsync=1 --thread"
    " --fallocate=none --output-format=json --output=fio.json"
)


def take_turns(
    folder: Path, samples: int, seconds: float, rest: float, our_turn: Callable[[], object]
) -> dict[int, int]:
    """Nanoseconds by percentile. fio rests after each few blocks, and `our_turn` runs meanwhile.

    A disk's speed drifts from second to second, so only figures taken in turns can be compared.
    """
    pace = f"--thinktime={int(rest * 1e6)}us --thinktime_blocks={TURN_BLOCKS}"
    command = f"{_JOB} {pace} --size={samples * 4096} --runtime={int(seconds * 1000)}ms".split()
    nowhere = subprocess.DEVNULL
    with suppress(FileNotFoundError, PermissionError, ValueError, LookupError):
        with subprocess.Popen(command, cwd=folder, stdout=nowhere, stderr=nowhere) as fio:
            ends, turns = time.monotonic() + 1.5 * seconds, 0
            try:
                while fio.poll() is None and time.monotonic() < ends:
                    rests = _blocks_in(folder / "fio") // TURN_BLOCKS
                    if rests > turns:
                        turns = rests
                        our_turn()
                    time.sleep(rest / 8)
            finally:
                fio.kill()
        printed = (folder / "fio.json").read_text()
        report = json.loads(printed[printed.index("{") :])
        percentiles = report["jobs"][0]["sync"]["lat_ns"]["percentile"]
        return {percent: percentiles[f"{percent}.000000"] for percent in (50, 95, 99)}
    return {}


def _blocks_in(path: Path) -> int:
    return path.stat().st_size // 4096 if path.exists() else 0

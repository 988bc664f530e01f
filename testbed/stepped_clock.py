"""A wall clock that can be stepped for chosen processes. The machine's own is left alone.

libfaketime 0.9.10 will not do: with it, Python's `time.sleep` fails.
"""

import struct
import subprocess
from pathlib import Path

from testbed.programs import require


class SteppedClock:
    """Processes that are given `environment` all see each step at the same moment."""

    def __init__(self, folder):
        library, self._file = folder / "stepped_clock.so", folder / "clock_offset"
        source = Path(__file__).with_suffix(".c")
        subprocess.run([require("gcc"), "-shared", "-fPIC", "-o", library, source], check=True)
        self._file.write_bytes(bytes(8))
        self.environment = {"LD_PRELOAD": str(library), "STEPPED_CLOCK": str(self._file)}

    def set(self, seconds_ahead):
        with self._file.open("r+b", buffering=0) as file:
            file.write(struct.pack("q", seconds_ahead))

"""Settings of the process that thousands of attempts at once depend on."""

import gc
import sys

from probes.open_files import allow_open_files

# Each attempt that hangs holds a socket, and a shell or a service starts with room for 1,024.
_OPEN_FILES = 65_536
# An attempt waits this long, at each step, for a thread that is computing; and that is measured.
_SWITCH_SECONDS = 0.001
# A full search for garbage halts every attempt, and with thousands of series Python's default
# makes such searches frequent.
_NEW_OBJECTS_BEFORE_COLLECTING = 10_000


def make_headroom() -> None:
    allow_open_files(_OPEN_FILES)
    sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))
    gc.set_threshold(max(gc.get_threshold()[0], _NEW_OBJECTS_BEFORE_COLLECTING))

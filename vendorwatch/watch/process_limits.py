"""Settings of the process that thousands of attempts at once depend on."""

import resource
import sys
from contextlib import suppress

# Each attempt that hangs holds a socket, and a shell or a service starts with room for 1,024.
_OPEN_FILES = 65_536
# An attempt waits this long, at each step, for a thread that is computing; and that is measured.
_SWITCH_SECONDS = 0.001


def make_headroom() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
    if 0 <= allowed < wanted:
        with suppress(ValueError, OSError):  # macOS has a lower cap than it says
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))

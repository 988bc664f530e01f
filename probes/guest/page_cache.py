"""What the kernel says about a file and its file system. None wherever it will not say."""

from __future__ import annotations

import fcntl
import os
import re
import struct
import sys
from pathlib import Path

_CACHESTAT = 451  # Linux 6.5 and later
_FIEMAP = 0xC020660B
_EXTENT_DELALLOC = 0x4
_EXTENTS = 32


def mount_of(folder: Path) -> tuple[str | None, list[str]]:
    """The type and options of the file system that holds a folder."""
    try:
        lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    except OSError:
        return None, []
    # The kernel's own answer, where it gives one, since a mount may hide a deeper one.
    mount_id = _mount_id(folder)
    resolved = folder.resolve()
    found: tuple[str | None, list[str]] = (None, [])
    longest = -1
    for line in lines:
        mount, _, source = (part.split(" ") for part in line.partition(" - "))
        point = Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), mount[4]))
        holds = mount[0] == mount_id if mount_id else point in (resolved, *resolved.parents)
        if holds and len(point.parts) >= longest:
            longest = len(point.parts)
            found = source[0], f"{mount[5]},{source[-1]}".split(",")
    return found


def _mount_id(folder: Path) -> str | None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        stated = re.search(r"mnt_id:\s*(\d+)", Path(f"/proc/self/fdinfo/{descriptor}").read_text())
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return stated[1] if stated else None


def is_dirty(descriptor: int) -> bool | None:
    """Whether the file has pages that are not yet written."""
    if sys.platform != "linux":
        return None
    # In a child, since a seccomp filter may kill whoever makes a call that it does not know.
    child = os.fork()
    if child == 0:
        answer = 2
        try:
            import ctypes

            whole_file, counts = (ctypes.c_uint64 * 2)(), (ctypes.c_uint64 * 5)()
            if ctypes.CDLL(None).syscall(_CACHESTAT, descriptor, whole_file, counts, 0) == 0:
                answer = int(counts[1] > 0)
        finally:
            os._exit(answer)
    return {0: False, 1 << 8: True}.get(os.waitpid(child, 0)[1])


def is_unallocated(descriptor: int) -> bool | None:
    """Whether part of the file has no place on the disk yet."""
    request = bytearray(struct.pack("=QQIIII", 0, 2**63, 0, 0, _EXTENTS, 0) + bytes(56 * _EXTENTS))
    try:
        fcntl.ioctl(descriptor, _FIEMAP, request)
    except OSError:
        return None
    mapped = struct.unpack_from("=I", request, 20)[0]
    flags = [struct.unpack_from("=I", request, 32 + 56 * n + 40)[0] for n in range(mapped)]
    return any(flag & _EXTENT_DELALLOC for flag in flags) if flags else None

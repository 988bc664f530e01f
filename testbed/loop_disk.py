"""A disk image of the tests' own, which can be filled and can lose power. Needs root."""

import os
import subprocess
from contextlib import suppress

from testbed.disk_vendor import cut_power, is_attached
from testbed.programs import require, wait_for


class LoopDisk:
    def __init__(self, folder, megabytes):
        self.path, self._image = folder.resolve() / "disk", folder.resolve() / "disk.img"
        self.path.mkdir()
        with self._image.open("wb") as image:
            image.truncate(megabytes * 2**20)
        # No blocks are kept for root, so a full disk is full for everyone.
        subprocess.run([require("mkfs.ext4"), "-q", "-b4096", "-m0", self._image], check=True)
        self.mount()

    def mount(self):
        subprocess.run(["mount", "-o", "loop", self._image, self.path], check=True)

    def unmount(self):
        def is_unmounted():
            return not subprocess.run(["umount", self.path], capture_output=True).returncode

        wait_for(is_unmounted, "the disk to be let go")
        wait_for(lambda: not is_attached(self._image), "the loop device to be let go")

    def cut_power(self):
        """What was not synced is lost. End its users, then `unmount` and `mount`."""
        cut_power(self.path, self._image)

    def fill(self):
        """Takes all the room that there is now. Call it again to take what has come free."""
        assert self.path.is_mount(), "only our own image may be filled"
        with (self.path / "filler").open("ab") as filler:
            for size in (2**24, 2**20, 2**16, 2**12):
                with suppress(OSError):
                    while True:
                        os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, size)

    def free(self):
        (self.path / "filler").unlink(missing_ok=True)
        # Or a power cut soon afterwards would bring the filler back.
        subprocess.run(["sync", "--file-system", self.path], check=True)

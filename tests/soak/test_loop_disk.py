import os
import shutil

from testbed.loop_disk import LoopDisk
from testbed.programs import require_root


def test_a_freed_disk_is_still_free_after_a_power_cut(tmp_path):
    require_root()
    disk = LoopDisk(tmp_path, 32)
    try:
        disk.fill()
        with (disk.path / "filler").open("ab") as filler:
            os.fsync(filler.fileno())
        assert shutil.disk_usage(disk.path).free < 2**20
        disk.free()
        disk.cut_power()
        disk.unmount()
        disk.mount()
        assert shutil.disk_usage(disk.path).free > 16 * 2**20
    finally:
        disk.unmount()

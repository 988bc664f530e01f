"""Settings for `command` drivers on disks whose truth is known."""

import sys
from pathlib import Path

from probes.drivers.command import CommandDriver
from probes.settings import Folders
from testbed.programs import missing, require, require_root


def disk_settings(folder, disk, crash="crash", **settings):
    """`disk` is a key of `disk_vendor.BOOT`. `crash="destroy"` only kills the processes."""
    require_root()
    for program in ("mkfs.ext4", "unshare", "nsenter", "eatmydata"):
        require(program)
    if not Path("/dev/loop-control").exists():
        missing("loop devices")
    folder.mkdir(exist_ok=True)
    script = Path(__file__).with_name("disk_vendor.py")
    client = [sys.executable, "-IS", str(script), str(folder), disk]
    return {
        "kind": "command",
        "create": [*client, "create", "{workspace}"],
        "exec": [*client, "exec", "{id}"],
        "crash": [*client, crash, "{id}"],
        "destroy": [*client, "destroy", "{id}"],
        "release": [*client, "release", "{workspace}"],
    } | settings


def disk_driver(tmp_path, disk, **settings):
    return CommandDriver.model_validate(
        disk_settings(tmp_path / "vendor", disk, **settings),
        context=Folders(tmp_path, tmp_path / "state"),
    )


def leftovers(folder):
    return [*folder.glob("*.box"), *folder.glob("*.img")]

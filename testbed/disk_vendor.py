"""A vendor's client for the `command` driver, whose disks really lose power. Needs root.

Usage: disk_vendor.py FOLDER DISK VERB ARGUMENT... A workspace is an ext4 image. A sandbox is a
private mount and PID namespace, in which alone that image is mounted.
"""

import fcntl
import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

EXT4_SHUTDOWN, NO_LOG_FLUSH, LOOP_MAJOR = 0x8004587D, 2, 7
MOUNT = 'mount -o loop "$1" disk && mkdir -p disk/files'
PLAIN = f"{MOUNT} && mount --bind disk/files work"
OVERLAY = "lowerdir=empty,upperdir=disk/files,workdir=disk/work,volatile"
BOOT = {
    "honest": PLAIN,
    "small": PLAIN,
    "eatmydata": PLAIN,
    # The kernel refuses a volatile overlay's old work folder, as it may have lost data.
    "volatile": f"{MOUNT} && rm -rf disk/work && mkdir disk/work"
    f" && mount -t overlay -o {OVERLAY} overlay work",
    "ephemeral": "mount -t tmpfs tmpfs work",
}


def cut_power(mount_point, image):
    """The ioctl stops whichever file system it is given, so be sure that it is our image."""
    descriptor = os.open(mount_point, os.O_RDONLY)
    device = os.fstat(descriptor).st_dev
    if not os.path.ismount(mount_point) or os.major(device) != LOOP_MAJOR:
        sys.exit(f"{mount_point} is not the mount point of a loop device")
    backing = Path(f"/sys/dev/block/{LOOP_MAJOR}:{os.minor(device)}/loop/backing_file")
    if backing.read_text().strip() != str(image):
        sys.exit(f"{mount_point} is not backed by {image}")
    fcntl.ioctl(descriptor, EXT4_SHUTDOWN, struct.pack("I", NO_LOG_FLUSH))
    os.close(descriptor)


def is_attached(image):
    for backing in Path("/sys/block").glob("loop*/loop/backing_file"):
        try:
            if backing.read_text().strip() == str(image):
                return True
        except OSError:
            continue
    return False


class Vendor:
    def __init__(self, folder, disk):
        self.folder, self.disk = Path(folder).resolve(), disk

    def create(self, workspace):
        image = self.folder / f"{workspace}.img"
        if not image.exists():
            with image.open("wb") as file:
                file.truncate((8 if self.disk == "small" else 128) * 2**20)
            subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-i", "8192", image], check=True)
        for name in ("disk", "work", "empty"):
            (self.folder / name).mkdir(exist_ok=True)
        namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        boot = f"{BOOT[self.disk]} && sync -f work && echo up && exec sleep 900 >/dev/null"
        machine = subprocess.Popen(
            [*namespaces, "sh", "-c", boot, "boot", image],
            cwd=self.folder,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if (said := machine.stdout.readline()) != b"up\n":
            sys.exit(f"no boot: {said}")
        (self.folder / f"{machine.pid}.box").write_text(str(image))
        print(machine.pid)

    def exec(self, box, command):
        liar = ["eatmydata"] if self.disk == "eatmydata" else []
        self._image(box)
        enter = [f"--mount=/proc/{box}/ns/mnt", f"--pid=/proc/{box}/ns/pid_for_children"]
        inside = ["env", "-C", str(self.folder / "work"), *liar, "sh", "-c", command]
        os.environ["PATH"] = f"{Path(sys.executable).resolve().parent}:/usr/bin:/bin"
        os.execvp("nsenter", ["nsenter", *enter, *inside])

    def crash(self, box):
        if self.disk != "ephemeral":
            cut_power(f"/proc/{box}/root{self.folder}/disk", self._image(box))
        self.destroy(box)

    def destroy(self, box):
        """The namespace ends with its processes, which unmounts the disk in good order."""
        image = self._image(box)
        os.kill(int(box), signal.SIGKILL)
        while is_attached(image):
            time.sleep(0.005)
        (self.folder / f"{box}.box").unlink()

    def release(self, workspace):
        (self.folder / f"{workspace}.img").unlink(missing_ok=True)

    def _image(self, box):
        record = self.folder / f"{box}.box"
        if not record.exists():
            sys.exit(f"no such sandbox: {box}")
        return Path(record.read_text())


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    getattr(Vendor(*sys.argv[1:3]), sys.argv[3])(*sys.argv[4:])

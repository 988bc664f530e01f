"""A container image of this machine's busybox and Python, since tests pull nothing."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from pathlib import Path

from tests.testbed.programs import missing, require

IMAGE = "localhost/canary:test"
_PYTHON = Path("/usr/bin/python3")
_NEEDLESS = re.compile(r"/(test|config-[^/]*|ensurepip|idlelib|lib2to3|pydoc_data|distutils)(/|$)")


def build_image(folder):
    layer, archive = folder / "layer.tar", folder / "canary.tar"
    _write_layer(layer)
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["PATH=/bin:/usr/bin"]},
        "rootfs": {
            "type": "layers",
            "diff_ids": [f"sha256:{hashlib.sha256(layer.read_bytes()).hexdigest()}"],
        },
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    with tarfile.open(archive, "w") as image:
        image.add(layer, "layer.tar")
        for name, document in (("config.json", config), ("manifest.json", manifest)):
            content = json.dumps(document).encode()
            image.addfile(_entry(name, size=len(content)), io.BytesIO(content))
    return archive


def _write_layer(path):
    if not _PYTHON.exists():
        missing(str(_PYTHON))
    busybox, library = require("busybox"), Path("/usr/lib", _PYTHON.resolve().name)
    binaries = [_PYTHON, *library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    with tarfile.open(path, "w", dereference=True) as layer:
        layer.add(library, filter=lambda entry: None if _NEEDLESS.search(entry.name) else entry)
        for file in {str(_PYTHON), *re.findall(r"(/\S+) \(0x", linked)}:
            layer.add(file)
        layer.add(busybox, "bin/busybox")
        for applet in set(applets) - {"busybox"}:
            layer.addfile(_entry(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox"))
        layer.addfile(_entry("tmp", type=tarfile.DIRTYPE, mode=0o1777))


def _entry(name, **attributes):
    entry = tarfile.TarInfo(name)
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    return entry

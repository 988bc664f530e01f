"""Container images of this machine's busybox and Python, since tests pull nothing."""

import hashlib
import io
import json
import platform
import re
import subprocess
import sysconfig
import tarfile
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path

from testbed.infra_files import instructions, wheel_packages
from testbed.programs import missing, require
from testbed.project import ROOT

IMAGE = "localhost/canary:test"
_PYTHON = Path("/usr/bin/python3")
_OUR_PYTHON = f"python{sysconfig.get_python_version()}"
LIBRARIES = f"/usr/local/lib/{_OUR_PYTHON}/dist-packages"
# What a manylinux wheel may take for granted.
_WHEELS_NEED = (
    *("libdl.so.2", "libgcc_s.so.1", "libpthread.so.0", "libresolv.so.2"),
    *("librt.so.1", "libstdc++.so.6", "libutil.so.1"),
)
_NEEDLESS = re.compile(r"/(test|config-[^/]*|ensurepip|idlelib|lib2to3|pydoc_data|distutils)(/|$)")


def build_image(folder):
    with _python_layer(folder / "layer.tar"):
        pass
    return _archive(folder, IMAGE, {"Env": ["PATH=/bin:/usr/bin"]})


def build_product_image(folder, name):
    """vendorwatch, with the Dockerfile's user and environment.

    Its libraries would take half a minute to pack and unpack, so pods mount them at LIBRARIES.
    """
    if _PYTHON.resolve().name != _OUR_PYTHON:
        missing(f"{_PYTHON} in the version that runs the tests")
    scripts = "opt/vendorwatch/bin"
    system = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
    with _python_layer(folder / "layer.tar", [system / name for name in _WHEELS_NEED]) as layer:
        for package in wheel_packages():
            layer.add(ROOT / package, f"usr/lib/python3/dist-packages/{package}")
        layer.addfile(_entry(f"{scripts}/python", type=tarfile.SYMTYPE, linkname=str(_PYTHON)))
        for script in entry_points(group="console_scripts"):
            if script.name.startswith(("dagster", "vendorwatch")):
                call = f"from {script.module} import {script.attr}\n{script.attr}()"
                _add_text(layer, f"{scripts}/{script.name}", f"#!{_PYTHON}\n{call}\n", 0o755)
        user, group = instructions("USER")[-1].split(":")
        _add_text(layer, "etc/passwd", f"vendorwatch:x:{user}:{group}::/tmp:/bin/sh\n")
    settings = {"Env": instructions("ENV"), "User": f"{user}:{group}"}
    return _archive(folder, name, settings | {"WorkingDir": instructions("WORKDIR")[-1]})


def _archive(folder, name, settings):
    layer, archive = folder / "layer.tar", folder / "image.tar"
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": settings,
        "rootfs": {
            "type": "layers",
            "diff_ids": [f"sha256:{hashlib.sha256(layer.read_bytes()).hexdigest()}"],
        },
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    with tarfile.open(archive, "w") as image:
        image.add(layer, "layer.tar")
        _add_text(image, "config.json", json.dumps(config))
        _add_text(image, "manifest.json", json.dumps(manifest))
    return archive


@contextmanager
def _python_layer(path, libraries=()):
    if not _PYTHON.exists():
        missing(str(_PYTHON))
    busybox, library = require("busybox"), Path("/usr/lib", _PYTHON.resolve().name)
    binaries = [_PYTHON, *library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    with tarfile.open(path, "w", dereference=True) as layer:
        layer.add(library, filter=lambda entry: None if _NEEDLESS.search(entry.name) else entry)
        for file in {str(_PYTHON), *map(str, libraries), *re.findall(r"(/\S+) \(0x", linked)}:
            layer.add(file)
        layer.add(busybox, "bin/busybox")
        for applet in set(applets) - {"busybox"}:
            layer.addfile(_entry(f"bin/{applet}", type=tarfile.SYMTYPE, linkname="busybox"))
        layer.addfile(_entry("tmp", type=tarfile.DIRTYPE, mode=0o1777))
        yield layer


def _add_text(archive, name, text, mode=0o644):
    content = text.encode()
    archive.addfile(_entry(name, size=len(content), mode=mode), io.BytesIO(content))


def _entry(name, **attributes):
    entry = tarfile.TarInfo(name)
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    return entry

"""No test has a container engine, so these check what a build would be given."""

import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from testbed.infra_files import instructions, pyproject, wheel_packages
from testbed.project import ROOT


def test_the_build_context_holds_the_whole_wheel_and_nothing_else(tmp_path):
    everything, *rules = [
        line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"
    ]
    admitted = {rule[1:] for rule in rules if rule[0] == "!"}
    assert everything == "*"
    assert {name for name in admitted if (ROOT / name).is_dir()} == set(wheel_packages())
    assert "constraints.txt" in admitted
    for name in admitted:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True
    )
    [wheel] = tmp_path.glob("dist/*.whl")
    assert "dagster_project/dagster.yaml" in zipfile.ZipFile(wheel).namelist()


def test_every_package_in_the_image_is_pinned_to_a_version_that_fits():
    [extras] = [each.split("=")[1] for each in instructions("ARG") if each.startswith("EXTRAS=")]
    assert set(extras.split(",")) <= set(pyproject()["project"]["optional-dependencies"])
    lines = (ROOT / "constraints.txt").read_text().split()
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    seen, waiting = set(), [("vendorwatch", extra) for extra in extras.split(",")]
    while waiting:
        package, extra = waiting.pop()
        for needed in map(Requirement, requires(package) or ()):
            name = canonicalize_name(needed.name)
            if needed.marker and not needed.marker.evaluate({"extra": extra}):
                continue
            # A virtual environment comes with setuptools, which `pip freeze` leaves out.
            if name not in ("vendorwatch", "setuptools"):
                assert name in pins, f"{package} needs {name}"
                assert needed.specifier.contains(pins[name], prereleases=True), (package, needed)
            fresh = {(name, each) for each in needed.extras or [""]} - seen
            seen |= fresh
            waiting += fresh
    assert ("dagster-k8s", "") in seen

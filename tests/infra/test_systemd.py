import configparser
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.infra_files import INFRA
from testbed.programs import require, wait_for

UNIT = INFRA / "systemd" / "vendorwatch-vantage@.service"


@pytest.fixture
def unit(tmp_path):
    path = tmp_path / "vendorwatch-vantage@frankfurt.service"
    programs = str(Path(sys.executable).parent)
    path.write_text(UNIT.read_text().replace("/opt/vendorwatch/bin", programs))
    return path


def analyze(*arguments):
    command = [require("systemd-analyze"), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_systemd_has_no_complaint(unit):
    done = analyze("verify", "--recursive-errors=no", unit)
    assert (done.returncode, unit.name in done.stdout) == (0, False), done.stdout


def test_its_exposure_is_under_2_of_10(unit):
    done = analyze("security", "--offline=true", "--threshold=19", unit)
    assert done.returncode == 0, done.stdout


def test_its_command_records_under_the_instances_name_and_stops_cleanly(unit, project, api):
    settings = configparser.ConfigParser(strict=False, interpolation=None)
    settings.read(unit)
    command = shlex.split(settings["Service"]["ExecStart"].replace("%i", "frankfurt"))
    project.save()
    with subprocess.Popen(command) as process:
        try:
            seen = wait_for(lambda: project.json("observations", "acme", "api"), "a tick", 90)
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, seen[0]["vantage"]) == (0, "frankfurt")

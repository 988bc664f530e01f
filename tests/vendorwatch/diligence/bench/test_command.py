import signal
import subprocess

import pytest

from testbed.console import Console
from testbed.programs import require, wait_for

pytestmark = pytest.mark.slow

SMALL = {"rounds": 1, "git_files": 20, "checkpoints": [10, 20], "modules": 3, "crashes": 1}
SMALL |= {"sustain": "1s", "file_mib": 4, "queue_depth": 2}
BROKEN = {"kind": "command", "create": ["false"], "exec": ["false"], "destroy": ["true"]}


@pytest.fixture
def console(tmp_path):
    return Console(
        tmp_path,
        acme={"driver": {"kind": "local"}, "bench": SMALL | {"every": "7d"}},
        broken={"driver": BROKEN},
        plain={},
    )


def test_every_workload_runs_is_stored_and_is_compared(console, tmp_path):
    require("cc"), require("git")
    finished = console.run("bench", "acme", "--json")
    results = {each["workload"]: each for each in finished.json}
    assert {name: each["cause"] for name, each in results.items()} == dict.fromkeys(
        ("lifecycle", "git_status", "checkpoints", "build", "disk")
    )
    assert finished.status == 0
    assert len(results["disk"]["curves"]["mib_per_second"]) == 8
    assert results["git_status"]["measurements"]["cold_ms"] > 0
    assert list((tmp_path / ".vendorwatch/local").glob("*/*")) == []

    second = console.run("bench", "broken", "--only", "lifecycle", "--plot", "both.png")
    assert (second.status, second.stdout.split()[:3]) == (1, ["Figure", "acme", "broken"])
    assert "broken lifecycle: failed at provision: `create` exited with 1" in second.stdout
    assert "IOPS, read / write" in second.stdout
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_removes_the_sandbox_and_stores_nothing(console, tmp_path):
    arguments = ("bench", "acme", "--only", "disk", "--sustain", "10m")
    with console.start(*arguments, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(
                lambda: list(tmp_path.glob(".vendorwatch/local/*/*/*/data")), "the disk's file"
            )
        finally:
            process.send_signal(signal.SIGINT)
    assert list((tmp_path / ".vendorwatch/local").glob("*/*")) == []
    assert console.run("bench", "--json").json == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["acme", "--only", "disc"], "did you mean 'disk'"),
        (["acme", "plain"], "plain: a benchmark needs the vendor to have a `driver`"),
        (["broken", "--only", "build"], "build needs crash"),
        (["acme", "--plot", "out.gif"], "expected a .png"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(console, tmp_path, arguments, message):
    finished = console.run("bench", *arguments)
    assert (finished.status, message in finished.stderr) == (2, True)
    assert not (tmp_path / ".vendorwatch/local").exists()

"""An SDK that misbehaves, in a worker of its own."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from pydantic import ValidationError

from probes.deadline import Deadline
from probes.drivers.hosted.client import Client
from probes.drivers.hosted.driver import HostedDriver
from probes.faults import OurFault, TimedOut
from probes.registry import DRIVERS, driver_class
from testbed.programs import wait_for

pytestmark = pytest.mark.slow


class Unruly(Client):
    def find(self, deadline, name):
        if name == "hang":
            time.sleep(600)
        elif name == "slow":
            time.sleep(1.5)
        elif name == "variables":
            return [os.environ.get("SET_SINCE"), os.environ.get("PATH")]
        elif name == "bug":
            raise KeyError("oops")
        elif name in signal.Signals.__members__:
            signal.raise_signal(signal.Signals[name])  # in this thread, or it could reply first
        return [os.getpid()]


class UnrulyDriver(HostedDriver):
    client = "tests.probes.drivers.test_workers:Unruly"
    offers = ()
    kind: str = "unruly"


@pytest.fixture
def driver():
    driver = UnrulyDriver()
    driver.prepare()
    yield driver
    driver.close()


def worker_of(driver):
    return driver.find("which", Deadline(60))[0]


def test_a_call_that_hangs_ends_on_time_and_spares_the_calls_beside_it(driver):
    first = worker_of(driver)
    with pytest.raises(TimedOut):
        driver.find("hang", Deadline(0.1))
    with ThreadPoolExecutor() as pool:
        beside = pool.submit(driver.find, "slow", Deadline(30))
        driver.prepare()
        assert beside.result() == [first]
    assert worker_of(driver) != first
    wait_for(lambda: not psutil.pid_exists(first), "the clogged worker to end")


def test_a_replacement_that_loads_too_slowly_is_not_left_running(driver, monkeypatch):
    with pytest.raises(TimedOut):
        driver.find("hang", Deadline(0.1))
    before = set(psutil.Process().children(recursive=True))
    monkeypatch.setattr("probes.drivers.hosted.workers.START_SECONDS", 0)
    with pytest.raises(OurFault, match="did not load in time"):
        driver.prepare()
    time.sleep(0.5)  # for it to start
    wait_for(lambda: set(psutil.Process().children(True)) <= before, "the replacement to end")


def test_a_worker_has_the_variables_of_its_own_start(driver, monkeypatch):
    monkeypatch.setenv("SET_SINCE", "yes")
    monkeypatch.delenv("PATH")
    later = UnrulyDriver()
    try:
        assert later.find("variables", Deadline(60)) == ["yes", None]
    finally:
        later.close()
    assert driver.find("variables", Deadline(60))[0] is None


@pytest.mark.parametrize("mishap", ["SIGKILL", "SIGSTOP", "bug"])
def test_trouble_of_the_sdks_own_is_not_the_vendors(driver, mishap, monkeypatch):
    monkeypatch.setattr("probes.drivers.hosted.workers._SILENT_SECONDS", 0.5)
    with pytest.raises(OurFault):
        driver.find(mishap, Deadline(0.5))
    assert worker_of(driver) != os.getpid()


def test_a_worker_ends_with_a_process_that_is_killed():
    script = (
        f"from {__name__} import *; driver = UnrulyDriver();"
        "print(worker_of(driver), flush=True); os.kill(os.getpid(), 9)"
    )
    pid = int(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout)

    def has_ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, "the worker to end")


def test_no_driver_imports_its_sdk_until_it_is_called():
    sdks = {"blaxel", "daytona", "e2b", "httpx", "kubernetes", "modal", "openai", "steel"}
    kinds = sorted(set(DRIVERS) - {"command", "ssh"})
    script = (
        "import sys; from probes.registry import *\n"
        f"for kind in {kinds}: driver_class(kind)().problems()\n"
        "print(*sys.modules)"
    )
    assert sdks.isdisjoint(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )


def test_a_missing_key_or_extra_is_one_line_with_the_fix(monkeypatch):
    with pytest.raises(
        OurFault, match=r"^no api_key; set E2B_API_KEY, or `api_key` under `driver`$"
    ):
        driver_class("e2b")().find("vw-a", Deadline(5))
    monkeypatch.setenv("E2B_API_KEY", "e2b_from_the_environment\n")
    driver = driver_class("e2b")()
    assert (driver.problems(), list(driver.secrets())) == ([], ["e2b_from_the_environment"])
    monkeypatch.setitem(sys.modules, "e2b", None)
    (problem,) = driver.problems()
    assert problem.endswith("pip install 'e2b<3,>=2.68'")
    with pytest.raises(ValidationError, match="copy it again"):
        driver_class("e2b")(api_key="two words")

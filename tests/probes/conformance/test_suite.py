"""The suite passes the drivers of this machine, and catches one that breaks the contract."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from probes.conformance.suite import conform
from probes.drivers.local import LocalDriver
from probes.faults import OurFault
from probes.settings import Folders
from testbed.attempts import MemoryJournal
from testbed.disks import disk_driver
from testbed.drivers import configured, passed_trials
from vendorwatch.config.loading import load_config

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"


class Forgetful(LocalDriver):
    def find(self, name, deadline):
        return []


class Garbling(LocalDriver):
    def exec(self, *arguments):
        result = super().exec(*arguments)
        return replace(result, stdout=result.stdout.decode(errors="replace").encode())


class Refused(LocalDriver):
    def create(self, spec, deadline):
        raise OurFault("HTTP 401")


def test_the_local_driver_conforms(tmp_path):
    with configured(tmp_path, {"kind": "local"}) as driver:
        assert passed_trials(driver) == "lifecycle commands pause port workspace crash"


def test_the_command_driver_conforms(tmp_path):
    assert passed_trials(disk_driver(tmp_path, "honest")) == "lifecycle commands workspace crash"


@pytest.mark.parametrize(
    ("flawed", "caught"), [(Forgetful, ("lifecycle", "find")), (Garbling, ("commands", "bytes"))]
)
def test_a_flaw_is_caught_at_its_stage(tmp_path, monkeypatch, flawed, caught):
    monkeypatch.setattr("probes.conformance.witness._LAG_SECONDS", 0.1)
    driver = flawed.model_validate({}, context=Folders(tmp_path, tmp_path))
    first = next(each for each in conform(driver, MemoryJournal()) if each.fault)
    assert (first.trial, first.stage) == caught


def test_a_key_that_is_refused_ends_it_at_once(tmp_path):
    driver = Refused.model_validate({}, context=Folders(tmp_path, tmp_path))
    assert [each.fault.cause for each in conform(driver, MemoryJournal())] == ["HTTP 401"]


def test_the_xo_example_conforms_where_coder_is_a_shell(tmp_path, monkeypatch):
    coder = tmp_path / "coder"
    coder.write_text(
        f'#!/bin/sh\ncd {tmp_path} && [ "$1 $2 $3" = "ssh canary --" ] && exec sh -c "$4"\n'
    )
    coder.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VENDORWATCH_HOME", str(tmp_path / "state"))
    driver = load_config(EXAMPLES / "xo" / "vendorwatch.yaml").config.vendors["xo"].driver
    assert passed_trials(driver) == "lifecycle commands workspace"
    assert list((tmp_path / "vendorwatch").iterdir()) == []


def test_the_docker_example_offers_what_its_probes_need():
    docker = load_config(EXAMPLES / "docker" / "vendorwatch.yaml").config.vendors["docker"]
    assert docker.driver.capabilities == {"create", "exec", "workspace", "crash", "pause"}

"""Short forms of the benchmarks."""

import pytest

from probes.deadline import Deadline
from testbed.console import Console
from testbed.scenarios import (
    MISBEHAVIOURS,
    disk_console,
    flaky_proxy_rates,
    holds_the_truth,
    kill_during_call,
    misbehaving_console,
)

pytestmark = pytest.mark.slow


def test_a_lying_disk_is_caught_and_an_honest_one_is_not(tmp_path):
    console = disk_console(tmp_path, checkpoints=50)
    honest, liar = (console.probe(name, "crash_resume") for name in ("honest", "eatmydata"))
    assert (honest["outcome"], honest["measurements"]["grade"]) == ("ok", "failure_durable")
    assert (liar["outcome"], liar["layer"]) == ("failed", "data")
    assert liar["measurements"]["lost"] > 0


def test_two_failure_rates_are_recovered_and_told_apart(tmp_path):
    rates = flaky_proxy_rates(tmp_path, "microsocks", 250)
    assert [(each["attempts"], holds_the_truth(each)) for each in rates["tunnels"]] == [
        (250, True)
    ] * 2
    assert all(each["failed"] == each["failed_in_setup"] for each in rates["tunnels"])
    [pair] = rates["comparisons"]
    assert (pair["worse"], pair["told_apart"]) == ("acme/managed", True)


@pytest.mark.parametrize("name", MISBEHAVIOURS)
def test_a_misbehaving_sandbox_gives_one_observation(tmp_path, name):
    expected = MISBEHAVIOURS[name]
    console = misbehaving_console(tmp_path, expected)
    finished = console.run("probe", "acme", "crash_resume")
    [seen] = console.run("observations", "acme", "crash_resume", "--json").json
    assert (finished.status, seen["outcome"]) == (1, expected.outcome)
    assert expected.cause in seen["cause"] and seen["cause"].isprintable()
    assert seen["seconds"] < expected.timeout + 2


@pytest.mark.parametrize(("number", "call"), [(1, "create"), (8, "crash")])
def test_the_pass_after_kill_9_leaves_nothing(tmp_path, number, call):
    killed_in, before, after = kill_during_call(tmp_path, number)
    assert (killed_in, bool(before), after) == (call, True, [])


def test_a_silent_death_is_seen_across_processes_and_counted(tmp_path, local):
    driver = {"kind": "local"}
    console = Console(tmp_path, acme={"driver": driver, "probes": {"survival": {}}})
    (tmp_path / "state").mkdir()
    (tmp_path / ".vendorwatch").symlink_to("state")
    first, second = (console.probe("acme", "survival") for _ in range(2))
    assert (second["outcome"], second["sandbox_id"]) == ("ok", first["sandbox_id"])
    local().crash(first["sandbox_id"], Deadline(20))
    assert console.probe("acme", "survival")["measurements"]["died"]
    [rate] = console.run("rates", "--json").json["survival"]
    assert rate["deaths"] == 1
    assert float(rate["per_1000_hours"]) == pytest.approx(1000 / rate["hours"])

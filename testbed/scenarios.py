"""Trials through the public commands. Tests run them small, and benchmarks at full size."""

import signal
from contextlib import ExitStack
from dataclasses import dataclass

from testbed.console import Console
from testbed.disks import disk_settings, leftovers
from testbed.programs import wait_for
from testbed.proxies import PROXIES, at_port, relay
from testbed.web import WebServer

TRUE_FAILURE_PERCENT = {"managed": 9.0, "own": 0.4}


def disk_console(folder, checkpoints=5000):
    """A vendor for each kind of disk, and `process_kill`, whose crash spares the page cache."""
    probes = {"fsync": {}, "crash_resume": {"checkpoints": checkpoints}}
    drivers = {
        disk: disk_settings(folder / disk, disk, crash_kind="power_cut")
        for disk in ("honest", "eatmydata", "volatile", "ephemeral")
    }
    drivers["process_kill"] = disk_settings(folder / "process_kill", "honest", crash="destroy")
    drivers["host"] = {"kind": "local"}
    usual = {"probes": probes, "spend": {"max_sandboxes_per_day": 100_000}}
    vendors = {name: usual | {"driver": driver} for name, driver in drivers.items()}
    return Console(folder, **vendors)


def flaky_proxy_rates(folder, proxy, samples):
    """What `rates` says of one real proxy behind two relays that hang up at known rates."""
    with ExitStack() as stack:
        target = stack.enter_context(WebServer()).url
        port, settings = stack.enter_context(PROXIES[proxy](folder))
        probes = {}
        for seed, (name, percent) in enumerate(TRUE_FAILURE_PERCENT.items()):
            flaky = relay(port, failure_rate=percent / 100, seed=f"{proxy} {seed}")
            front = stack.enter_context(flaky)
            probes[name] = {"kind": "tunnel", "target": target, **at_port(settings, front)}
        console = Console(folder, acme={"probes": probes})
        return console.run("rates", "--sample", samples, "--json").json


def holds_the_truth(tunnel):
    low, high = (float(tunnel[f"failure_percent_{end}"]) for end in ("low", "high"))
    return low <= TRUE_FAILURE_PERCENT[tunnel["series"]] <= high


@dataclass(frozen=True)
class Misbehaviour:
    in_place_of_python: str | None  # None for a disk that is too small
    outcome: str
    cause: str
    timeout: int = 30


MISBEHAVIOURS = {
    "hangs": Misbehaviour("sleep 600", "failed", "timed out after 2 s", timeout=2),
    "prints a gigabyte": Misbehaviour("head -c 1G /dev/zero", "failed", "more than 4 MiB"),
    "answers garbage": Misbehaviour("head -c 9999 /dev/urandom", "failed", "answered garbage"),
    "lacks python3": Misbehaviour('PATH=/nowhere /bin/sh -c "$0"', "unknown", "needs python3"),
    "fills its disk": Misbehaviour(None, "unknown", "the disk is full"),
}


def misbehaving_console(folder, misbehaviour):
    if misbehaviour.in_place_of_python:
        script = f'case "$0" in python3*) {misbehaviour.in_place_of_python};; *) sh -c "$0";; esac'
        driver = {"kind": "command", "create": ["echo", "box"], "exec": ["sh", "-c", script]}
        driver |= {"crash": ["true"], "destroy": ["true"]}
    else:
        driver = disk_settings(folder / "vendor", "small")
    probes = {"crash_resume": {"timeout": f"{misbehaviour.timeout}s"}}
    return Console(folder, acme={"driver": driver, "probes": probes})


# At the call whose number is in `fuse`, this kills vendorwatch, and then makes the call anyway.
_FUSED = """echo "$0" >>calls
[ "$(wc -l <calls)" = "$(cat fuse)" ] || exec "$@"
kill -9 $PPID; "$@"; touch blown"""


def kill_during_call(folder, number):
    """The call in which crash_resume was killed, and what was left before and after a new pass.

    The call is None if the probe made fewer calls than `number`.
    """
    driver = disk_settings(folder / "vendor", "honest")
    for verb in ("create", "exec", "crash", "destroy", "release"):
        driver[verb] = ["sh", "-c", _FUSED, verb, *driver[verb]]
    probes = {"crash_resume": {"checkpoints": 20}, "lifecycle": {}}
    console = Console(folder, acme={"driver": driver, "probes": probes})
    (folder / "fuse").write_text(str(number))
    if console.run("probe", "acme", "crash_resume").status != -signal.SIGKILL:
        return None, [], leftovers(folder / "vendor")
    wait_for((folder / "blown").exists, "the last call to end")
    call, before = (folder / "calls").read_text().split()[-1], leftovers(folder / "vendor")
    console.probe("acme", "lifecycle")
    return call, before, leftovers(folder / "vendor")

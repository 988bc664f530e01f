"""The processes of a local sandbox: those that carry its mark, and their descendants."""

import os
import sys
import time
from collections import defaultdict
from contextlib import suppress

import psutil

from probes.drivers.local.agent import GUEST_MARK, HOST_MARK


def members(mark: str, *, guests_only: bool = False) -> set[psutil.Process]:
    """`guests_only` leaves out the agent, which must stay awake to keep the lifetime."""
    children = defaultdict(list)
    hosts, pending = set(), []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            environment = process.environ()
            if environment.get(HOST_MARK) == mark:
                hosts.add(process)
            if mark in (environment.get(HOST_MARK), environment.get(GUEST_MARK)):
                pending.append(process)
    found = set()
    while pending:
        found.add(process := pending.pop())
        pending += children.pop(process.pid, [])
    spared = hosts if guests_only else set()
    return {process for process in found - spared if process.pid != os.getpid()}


def freeze(mark: str, *, guests_only: bool = False) -> set[psutil.Process]:
    frozen: set[psutil.Process] = set()
    # One may fork between the search and the signal, so search until none is new.
    while running := members(mark, guests_only=guests_only) - frozen:
        for process in running:
            with suppress(psutil.Error):
                process.suspend()
        frozen |= running
    return frozen


def thaw(mark: str) -> None:
    for process in members(mark):
        with suppress(psutil.Error):
            process.resume()


def kill_all(mark: str, seconds: float = 5) -> bool:
    """Kills them all. False if one is still there after `seconds`."""
    doomed = freeze(mark)
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()
    ends = time.monotonic() + seconds
    while doomed := set(filter(_is_alive, doomed)):
        if time.monotonic() > ends:
            return False
        time.sleep(0.002)
    return True


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    kill_all(sys.argv[1])

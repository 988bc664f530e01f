"""Running vendorwatch as a user does, and reading its ledger afterwards."""

import ctypes
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML
from sqlalchemy import select

from benchmarks.goals.meter import Meter
from vendorwatch.evidence.observations import CONTROLS
from vendorwatch.ledger.database import Ledger
from vendorwatch.ledger.schema import observations

_PR_SET_CHILD_SUBREAPER = 36
_SERIES_TO_A_VENDOR = 100


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(prefix="vendorwatch-bench-") as folder:
        yield Path(folder)


def http_vendors(urls, every, timeout):
    """A series for each URL, named `sNUMBER` after its place in the list."""
    vendors = {}
    for number, url in enumerate(urls):
        vendor = vendors.setdefault(f"v{number // _SERIES_TO_A_VENDOR}", {"probes": {}})
        probe = {"kind": "http", "url": url, "every": f"{every}s", "timeout": f"{timeout}s"}
        vendor["probes"][f"s{number}"] = probe
    return vendors


@contextmanager
def running_product(folder, config, *command):
    YAML().dump({"version": 1} | config, folder / "vendorwatch.yaml")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("VENDORWATCH_")}
    log, prctl = folder / "vendorwatch.log", ctypes.CDLL(None).prctl
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "vendorwatch", *map(str, command)],
            cwd=folder,
            env=inherited | {"AWS_EC2_METADATA_DISABLED": "true"},
            stdout=output,
            stderr=output,
            # Orphans stay its children, so that their cost is still counted.
            preexec_fn=lambda: prctl(_PR_SET_CHILD_SUBREAPER, 1),
        )
    try:
        yield Meter(process.pid)
        if process.poll() is not None:
            raise RuntimeError(f"vendorwatch ended early:\n{log.read_text()[-2000:]}")
    finally:
        process.terminate()
        process.wait()


def stored(folder, starts, ends):
    """The vendors' observations that began in that time, which is in seconds since 1970."""
    names = ("vendor", "series", "at", "seconds", "outcome", "cause")
    columns = (observations.c[name] for name in names)
    query = select(*columns).where(
        observations.c.vendor != CONTROLS,
        observations.c.at >= round(starts * 1000),
        observations.c.at < round(ends * 1000),
    )
    ledger = Ledger("sqlite:///ledger.db", folder / ".vendorwatch")
    try:
        return ledger.rows(query.order_by(observations.c.at))
    finally:
        ledger.close()

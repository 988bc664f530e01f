"""CPU for each stored HTTP observation, beside blackbox exporter's for each probe."""

import os
import time
from unittest.mock import patch

from benchmarks.goals.peer import running_peer
from benchmarks.goals.product import http_vendors, running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from benchmarks.goals.target import running_target
from testbed.proxies import certificate

SERIES, EVERY, TIMEOUT = 1000, 10, 5
WARM_UP_SECONDS, SECONDS = 25, 60


def measure():
    return [_compare(secure) for secure in (False, True)]


def _compare(secure):
    with scratch_folder() as folder:
        authority, _ = certificate(folder)
        with (
            patch.dict(os.environ, SSL_CERT_FILE=str(authority)),
            running_target((authority, folder / "key.pem") if secure else ()) as target,
            running_peer(folder, _urls(target, "peer"), EVERY, TIMEOUT) as peer,
            running_product(
                folder, {"vendors": http_vendors(_urls(target, "ours"), EVERY, TIMEOUT)}, "watch"
            ) as product,
        ):
            time.sleep(WARM_UP_SECONDS)
            meters = (product, peer.exporter, peer.prometheus)
            starts, before = time.time(), [meter.cpu_seconds() for meter in meters]
            time.sleep(SECONDS)
            ends, after = time.time(), [meter.cpu_seconds() for meter in meters]
            [successes] = peer.query(f"sum(sum_over_time(probe_success[{SECONDS}s]))")
        ours, exporter, prometheus = (1000 * (b - a) for a, b in zip(before, after, strict=True))
        ours /= sum(row.outcome == "ok" for row in stored(folder, starts, ends))
    probes = float(successes["value"][1])
    exporter, both = exporter / probes, (exporter + prometheus) / probes
    return Result(
        f"CPU for a stored {'HTTPS' if secure else 'HTTP'} observation",
        "at most 1× blackbox exporter and its scrape",
        f"{ours / both:.2f}×: {ours:.2f} ms against {both:.2f} ms, "
        f"of which the exporter has {exporter:.2f} ms",
        ours <= both,
    )


def _urls(target, monitor):
    return [f"{target.url}/ok/{monitor}-{number}" for number in range(SERIES)]

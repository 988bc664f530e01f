"""The latency reported for a server with a known delay, beside blackbox exporter's."""

import statistics
import time

from benchmarks.goals.peer import running_peer
from benchmarks.goals.product import http_vendors, running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from benchmarks.goals.target import running_target

DELAYS_MS = (5, 50, 500)
WARM_UP_SECONDS, SECONDS = 10, 60


def measure():
    with scratch_folder() as folder, running_target() as target:
        urls = [f"{target.url}/slow/{delay}" for delay in DELAYS_MS]
        with (
            running_peer(folder, urls, every=2, timeout=1) as peer,
            running_product(folder, {"vendors": http_vendors(urls, 2, 1)}, "watch"),
        ):
            time.sleep(WARM_UP_SECONDS + SECONDS)
            ends = time.time()
            medians = peer.query(f"quantile_over_time(0.5, probe_duration_seconds[{SECONDS}s])")
        rows = stored(folder, ends - SECONDS, ends)
    by_url = {each["metric"]["instance"]: 1000 * float(each["value"][1]) for each in medians}
    pairs = [
        (1000 * statistics.median(r.seconds for r in rows if r.series == f"s{n}"), by_url[url])
        for n, url in enumerate(urls)
    ]
    return [
        Result(
            f"Latency reported for delays of {', '.join(map(str, DELAYS_MS))} ms",
            "within 1 ms of blackbox exporter's",
            ", ".join(f"{ours:.1f} against {theirs:.1f}" for ours, theirs in pairs),
            all(abs(ours - theirs) <= 1 for ours, theirs in pairs),
        )
    ]

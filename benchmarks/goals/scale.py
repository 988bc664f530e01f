"""2,000 series every 10 s, a tenth of them hanging, while Prometheus probes as many."""

import statistics
import time
from collections import Counter

from benchmarks.goals.peer import running_peer
from benchmarks.goals.product import http_vendors, running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from benchmarks.goals.target import running_target
from vendorwatch.config.loading import load_config
from vendorwatch.watch.series import series_of

SERIES, EVERY = 2000, 10
TIMEOUT = 10  # the default, and the worst case: a hanging series always has an attempt open
WARM_UP_SECONDS = 40
MINUTES = 30
FLAT_MEGABYTES = 10
ROUNDING_MILLISECONDS = 2  # the watch ticks by two clocks, each cut to whole milliseconds


def measure(minutes=MINUTES):
    with scratch_folder() as folder, running_target() as target:
        ours, theirs = _paths("ours"), _paths("peer")
        config = {
            "controls": [f"{target.url}/ok/control"],
            "vendors": http_vendors([target.url + path for path in ours], EVERY, TIMEOUT),
        }
        with (
            running_peer(folder, [target.url + path for path in theirs], EVERY, TIMEOUT) as peer,
            running_product(folder, config, "watch") as product,
        ):
            time.sleep(WARM_UP_SECONDS)
            starts, cpu_before = time.time(), product.cpu_seconds()
            ends, memory, peer_memory = starts + 60 * minutes, [], []
            while time.time() < ends + 2 * TIMEOUT:
                memory.append(product.megabytes())
                peer_memory.append(peer.exporter.megabytes() + peer.prometheus.megabytes())
                time.sleep(5)
            share = (product.cpu_seconds() - cpu_before) / (time.time() - starts)
        arrivals = target.arrivals()
        ticks = _ticks(folder, starts, ends)
        delays = [
            delay
            for path, due in zip(ours, ticks, strict=True)
            for delay in _delays(due, arrivals.get(path, []))
        ]
        recorded, wrong = _recorded(ticks, stored(folder, starts - 1, ends + EVERY))
    peer_delays = [
        delay for path in theirs for delay in _jitter(arrivals.get(path, []), starts, ends)
    ]
    due, work = sum(map(len, ticks)), f"{SERIES:,} series every {EVERY} s"
    fifth = len(memory) // 5
    early, late = statistics.median(memory[:fifth]), statistics.median(memory[-fifth:])
    return [
        Result(
            f"{work}: ticks",
            "none missed",
            f"of {due:,} in {minutes} min, {len(delays):,} reached the server and "
            f"{recorded:,} were stored with the right outcome; {share:.0%} of a core"
            + "".join(f"; {count} had {cause!r}" for cause, count in wrong.most_common(3)),
            due == len(delays) == recorded,
        ),
        Result(
            f"{work}: start",
            "p99 within 250 ms",
            f"p99 {_p99(delays):.0f} ms, worst {1000 * max(delays):.0f} ms; "
            f"the peer's p99 {_p99(peer_delays):.0f} ms",
            _p99(delays) <= 250,
        ),
        Result(
            f"{work}: memory",
            "under 500 MB, and flat",
            f"{early:.0f} MB in the first fifth, {late:.0f} in the last, "
            f"{max(memory):.0f} at most; the peer {max(peer_memory):.0f} at most",
            max(memory) < 500 and late - early < FLAT_MEGABYTES,
        ),
    ]


def _hangs(number):
    return number % 10 == 0


def _paths(monitor):
    return [f"/{'hang' if _hangs(n) else 'ok'}/{monitor}-{n}" for n in range(SERIES)]


def _ticks(folder, starts, ends):
    """When each series was due, in milliseconds."""
    config = load_config(folder / "vendorwatch.yaml").config
    first, last = round(1000 * starts), round(1000 * ends)
    return [range(each.tick_from(first), last, each.every) for each in series_of(config)]


def _delays(ticks, arrivals):
    """Seconds from each tick to its request. A tick with none, or with two, is left out."""
    found = {}
    for at in arrivals:
        number, delay = divmod(at - ticks.start / 1000, EVERY)
        found.setdefault(number, []).append(delay)
    return [each[0] for number in range(len(ticks)) if len(each := found.get(number, ())) == 1]


def _recorded(ticks, rows):
    """How many ticks have the right outcome, and the causes of those that have another."""
    right, wrong = set(), Counter()
    for row in rows:
        number, at = int(row.series.removeprefix("s")), row.at + ROUNDING_MILLISECONDS
        tick = at - (at - ticks[number].start) % ticks[number].step
        if tick in ticks[number]:
            if row.outcome == ("failed" if _hangs(number) else "ok"):
                right.add((number, tick))
            else:
                wrong[row.cause] += 1
    return len(right), wrong


def _jitter(arrivals, starts, ends):
    """Prometheus does not say when a scrape was due, so its earliest one stands for the grid."""
    times = [at for at in arrivals if starts <= at < ends]
    phases = [(at - times[0] + EVERY / 2) % EVERY for at in times]
    return [phase - min(phases) for phase in phases]


def _p99(seconds):
    return 1000 * statistics.quantiles(seconds, n=100)[-1]

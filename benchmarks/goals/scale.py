"""2,000 series every 10 s under `vendorwatch up`, while Prometheus probes as many.

A tenth of them hang. Each vendor has a contract on all of its series, and a person keeps opening
the UI's pages. The schedules have their default pace, so half an hour holds two handovers.
"""

import json
import re
import statistics
import time
from collections import Counter
from contextlib import suppress

import psutil

from assets import names
from benchmarks.goals.meter import MEGABYTE
from benchmarks.goals.peer import running_peer
from benchmarks.goals.product import http_vendors, running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from benchmarks.goals.target import running_target
from benchmarks.goals.visitor import queries_of, visiting
from testbed.programs import free_port
from vendorwatch.config.loading import load_config
from vendorwatch.server.graphql import ask
from vendorwatch.util import asset_keys
from vendorwatch.util.instants import wall_clock
from vendorwatch.watch.series import series_of

SERIES, EVERY = 2000, 10
TIMEOUT = 10  # the default, and the worst case: a hanging series always has an attempt open
LONGEST_WARM_UP_SECONDS = 900
MINUTES = 30
FLAT_MEGABYTES = 10
ROUNDING_MILLISECONDS = 2  # the watch ticks by two clocks, each cut to whole milliseconds
UI_SECONDS = 2
JOBS = (names.WATCH, names.HEALTH, names.STATEMENTS, names.REPORT)

_IN_A_DAYS_NEWEST_EVENT = re.compile("down_minutes|so far")  # a run's, or the sensor's
_RUNS = "{ runsOrError { ... on Runs { results { jobName status endTime } } } }"
_START_A_REPORT = """mutation { launchRun(executionParams: {selector: {
    repositoryLocationName: "vendorwatch", repositoryName: "__repository__", jobName: "%s"
}}) { __typename } }"""


def measure(minutes=MINUTES, **pace):
    """`pace` goes under `dagster` in the config, so that a short run can have every job too."""
    with scratch_folder() as folder, running_target() as target:
        ours, theirs, port = _paths("ours"), _paths("peer"), free_port()
        config, ui = _config(target.url, ours) | {"dagster": pace}, f"http://127.0.0.1:{port}"
        with running_product(folder, config, "up", "--port", port) as product:
            _wait_for_full_pages(ui)
            queries = queries_of(ui, _pages(next(iter(config["vendors"]))))
            with running_peer(folder, [target.url + p for p in theirs], EVERY, TIMEOUT) as peer:
                time.sleep(3 * EVERY)
                starts, cpu_before = time.time(), product.cpu_seconds()
                ends = starts + 60 * minutes
                with visiting(ui, queries) as (visits, errors):
                    memory = _memory_until((starts + ends) / 2, product, peer)
                    ask(ui, _START_A_REPORT % names.REPORT)  # whose schedule is hourly
                    memory += _memory_until(ends + 2 * TIMEOUT, product, peer)
                share = (product.cpu_seconds() - cpu_before) / (time.time() - starts)
            runs = [each for each in _runs(ui) if (each["endTime"] or 0) > starts]
        arrivals = target.arrivals()
        ticks = _ticks(folder, starts, ends)
        requests = [
            each
            for path, due in zip(ours, ticks, strict=True)
            for each in _requests(due, arrivals.get(path, []))
        ]
        delays = [each[0] for each in requests if each]
        doubled = sum(len(each) > 1 for each in requests)
        recorded, wrong = _recorded(ticks, stored(folder, starts - 1, ends + EVERY))
    peer_delays = [
        delay for path in theirs for delay in _jitter(arrivals.get(path, []), starts, ends)
    ]
    due, work = sum(map(len, ticks)), f"{SERIES:,} series every {EVERY} s under `up`"
    return [
        Result(
            f"{work}: ticks",
            "none missed or doubled",
            f"of {due:,} in {minutes} min, {len(delays):,} reached the server, "
            f"{doubled:,} of them more than once, and "
            f"{recorded:,} were stored with the right outcome; {share:.0%} of a core in all"
            + "".join(f"; {count} had {cause!r}" for cause, count in wrong.most_common(3)),
            due == len(delays) == recorded and not doubled,
        ),
        _runs_result(work, runs),
        Result(
            f"{work}: start",
            "p99 within 250 ms",
            f"p99 {_p99(delays):.0f} ms, worst {1000 * max(delays):.0f} ms; "
            f"the peer's p99 {_p99(peer_delays):.0f} ms",
            _p99(delays) <= 250,
        ),
        _memory_result(work, memory),
        Result(
            f"{work}: errors in the UI, such as a sensor's",
            "none",
            f"{len(errors)} answers had one" + "".join(f", first {each}" for each in errors[:1]),
            not errors,
        ),
        *(_page_result(work, page, seconds) for page, seconds in visits.items()),
    ]


def _config(url, paths):
    vendors = http_vendors([url + path for path in paths], EVERY, TIMEOUT)
    for vendor in vendors.values():
        terms = {
            "evidence": list(vendor["probes"]),
            "commitment": 99.9,
            "credits": [{"below": 99.9, "percent": 10}],
            "fee": "1000 USD",
            "deadline": {"days_after_window": 30},
        }
        vendor["contracts"] = {"uptime": terms}
    return {"controls": [f"{url}/ok/control"], "vendors": vendors}


def _pages(vendor):
    canary = asset_keys.page(asset_keys.canary(vendor))
    return {
        "the overview in a new browser": (asset_keys.overview_page(), "failing now"),
        "the overview": (asset_keys.overview_page(), "failing now"),
        "a canary": (canary, "s1_ms"),
        "a canary's checks": (f"{canary}?view=checks", "Red if the last http probe failed"),
        "a day's health": (asset_keys.day_page(vendor, wall_clock()), _IN_A_DAYS_NEWEST_EVENT),
        "the asset catalogue": ("/assets", "Live observations of"),
        "the runs": ("/runs", names.HEALTH),
    }


def _runs(ui):
    return json.loads(ask(ui, _RUNS))["data"]["runsOrError"]["results"]


def _wait_for_full_pages(ui):
    """The first health run starts by itself, once the watch has stored something."""
    gives_up = time.monotonic() + LONGEST_WARM_UP_SECONDS
    while time.monotonic() < gives_up:
        time.sleep(5)
        with suppress(OSError):
            if (names.HEALTH, "SUCCESS") in {(run["jobName"], run["status"]) for run in _runs(ui)}:
                return
    raise RuntimeError("no health run succeeded")


def _memory_until(ends, product, peer):
    """Samples of the megabytes of the watch, of all that `up` runs, and of the peer."""
    samples = []
    while time.time() < ends:
        theirs = peer.exporter.megabytes() + peer.prometheus.megabytes()
        samples.append((_megabytes_of_the_watch(), product.megabytes(), theirs))
        time.sleep(5)
    return samples


def _megabytes_of_the_watch():
    """Its process is the one that holds the hanging series' sockets, or most of them."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "DAGSTER_HOME" in process.environ():
                found.append((process.num_fds(), process))
    return max(found, key=lambda each: each[0])[1].memory_full_info().pss / MEGABYTE


def _runs_result(work, runs):
    ended = Counter(run["jobName"] for run in runs if run["status"] == "SUCCESS")
    counts = ", ".join(f"{ended[job]} {job.removeprefix('vendorwatch_')}" for job in JOBS)
    others = len(runs) - ended.total()
    return Result(
        f"{work}: runs meanwhile",
        "a handover and a run of each other job, and none fails",
        f"{counts}; {others} failed",
        all(ended[job] for job in JOBS) and not others,
    )


def _memory_result(work, samples):
    watch, whole, peer = zip(*samples, strict=True)
    fifth = len(watch) // 5
    early, late = statistics.median(watch[:fifth]), statistics.median(watch[-fifth:])
    return Result(
        f"{work}: the watch's memory",
        "under 500 MB, and flat",
        f"{early:.0f} MB in the first fifth, {late:.0f} in the last, {max(watch):.0f} at most; "
        f"the whole system {max(whole):.0f} at most, and the peer {max(peer):.0f}",
        max(watch) < 500 and late - early < FLAT_MEGABYTES,
    )


def _page_result(work, page, seconds):
    return Result(
        f"{work}: {page}",
        f"within {UI_SECONDS} s",
        f"median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s; "
        f"{sum(each > UI_SECONDS for each in seconds)} of {len(seconds)} visits took longer",
        max(seconds) <= UI_SECONDS,
    )


def _hangs(number):
    return number % 10 == 0


def _paths(monitor):
    return [f"/{'hang' if _hangs(n) else 'ok'}/{monitor}-{n}" for n in range(SERIES)]


def _ticks(folder, starts, ends):
    """When each series was due, in milliseconds."""
    config = load_config(folder / "vendorwatch.yaml").config
    first, last = round(1000 * starts), round(1000 * ends)
    return [range(each.tick_from(first), last, each.every) for each in series_of(config)]


def _requests(ticks, arrivals):
    """For each tick, the seconds from it to each of its requests."""
    found = {}
    for at in arrivals:
        number, delay = divmod(at - ticks.start / 1000, EVERY)
        found.setdefault(number, []).append(delay)
    return [found.get(number, []) for number in range(len(ticks))]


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

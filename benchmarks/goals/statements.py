"""A month's statements for 100 series at 30 s, beside Prometheus' `avg_over_time`.

Each series has a contract of its own. All 8.6 million observations are stored in SQLite in order
of time, as the watch would, and rolled up day by day. The same outcomes are backfilled into
Prometheus, in the 20-day blocks to which it compacts.

Both sides are running and warm, and take turns. Prometheus is timed from its HTTP request to its
parsed reply. vendorwatch is timed for what `sla --month --json` does once the ledger is open: it
draws up each statement from the roll-ups, hashes its terms and evidence, compares it with the
stored revision and writes JSON. Neither keeps a result from one turn to the next.

For the year, a copy of that ledger also gets the month's roll-ups eleven times over, moved back by
30 days each time. Those months have no raw rows, as when `storage.keep_observations` is set.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from statistics import median

import numpy as np
import requests
from sqlalchemy import select

from benchmarks.goals.result import Result
from testbed.console import Console
from testbed.programs import free_port, require, serving, wait_for
from vendorwatch.compliance.assessment import assess_month
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Stream, mark_changed
from vendorwatch.evidence.rollups import rollups_over
from vendorwatch.ledger.bulk import insert_columns
from vendorwatch.ledger.database import insert_new
from vendorwatch.ledger.schema import days, observations
from vendorwatch.sla.spans import Span
from vendorwatch.util.hashing import canonical_json
from vendorwatch.util.instants import DAY, SECOND, midnight

MONTH, DAYS, SERIES, EVERY, TURNS = date(2026, 4, 1), 30, 100, 30 * SECOND, 15
START, TICKS_A_DAY = midnight(MONTH), DAY // EVERY
NAMES = np.array([f"api{n}" for n in range(SERIES)], dtype=object)
FAILED, OK, MISSING = 0, 1, 2
NOISE = 1.1  # two timings of the same work differ by up to this factor
# One sample is twelve times this, and the jitter of the starts far less.
AGREEMENT = 1e-6


def measure() -> list[Result]:
    outcomes, starts = _a_month(np.random.default_rng(1))
    with tempfile.TemporaryDirectory() as name:
        month, year = Path(name, "month"), Path(name, "year")
        console = _configured(month)
        with _opened(month) as deployment:
            rolling = _store_and_roll_up(deployment, outcomes, starts)
        shutil.copytree(month, year)
        with (
            _opened(month) as one,
            _opened(year) as twelve,
            _prometheus(Path(name), outcomes, starts) as averages,
        ):
            _add_eleven_months(twelve)
            gap = max(_disagreement(_statements(each), averages()) for each in (one, twelve))
            peer, ours, ours_in_a_year = _timed(
                averages, lambda: _statements(one), lambda: _statements(twelve)
            )
        [command] = _timed(lambda: console.run("sla", "--month", f"{MONTH:%Y-%m}", "--json").json)
    assert gap < AGREEMENT, f"vendorwatch and Prometheus differ by {gap:.1e} in some series"
    stored = int((outcomes != MISSING).sum())
    work = f"A month's statements for {SERIES} series at 30 s ({stored:,} observations)"
    return [
        Result(
            work,
            "5× faster than avg_over_time",
            f"{ours * 1000:.0f} ms; Prometheus {peer * 1000:.0f} ms: {peer / ours:.1f}× faster. "
            f"The figures agree within {gap:.0e}",
            peer >= 5 * ours,
        ),
        Result(
            "The same with a year of roll-ups stored",
            "no slower, give or take a tenth",
            f"{ours_in_a_year * 1000:.0f} ms: {ours_in_a_year / ours:.2f}× the time",
            ours_in_a_year <= NOISE * ours,
        ),
        Result("The same as a command, with Python's start", "", f"{command:.2f} s", None),
        Result(
            f"One day's roll-up of those {SERIES} series",
            "",
            f"{rolling / DAYS:.1f} s, or {rolling / stored * 1e6:.0f} µs an observation",
            None,
        ),
    ]


def _a_month(chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and start times, by series and tick.

    On average a series has three outages, of 5 minutes at the median, nine lone failures and
    four gaps of 2 to 30 minutes. Each start is up to 20 ms late.
    """
    ticks = DAYS * TICKS_A_DAY
    outcomes = np.where(chance.random((SERIES, ticks)) < 1e-4, FAILED, OK).astype(np.int8)
    for series in outcomes:
        for first in chance.integers(ticks, size=chance.poisson(3)):
            series[first : first + 1 + int(chance.lognormal(np.log(10), 1.2))] = FAILED
        for first in chance.integers(ticks, size=chance.poisson(4)):
            series[first : first + chance.integers(4, 60)] = MISSING
    outcomes[:, -1] = OK  # whose time the month's end cuts short, where Prometheus counts it whole
    offsets = chance.integers(1, EVERY - 20, size=(SERIES, 1))
    return outcomes, START + np.arange(ticks) * EVERY + offsets + chance.integers(
        20, size=outcomes.shape
    )


def _configured(folder: Path) -> Console:
    terms = {
        "commitment": 99.9,
        "credits": [{"below": 99.9, "percent": 10}, {"below": 99, "percent": 25}],
        "fee": "12000 USD",
        "deadline": {"months_after_window": 2},
    }
    folder.mkdir()
    return Console(folder, acme={"contracts": {n: terms | {"evidence": [n]} for n in NAMES}})


def _opened(folder: Path) -> Deployment:
    return Deployment.open(folder / "vendorwatch.yaml")


def _store_and_roll_up(deployment: Deployment, outcomes: np.ndarray, starts: np.ndarray) -> float:
    """Returns the seconds spent rolling up."""
    chance, words = np.random.default_rng(2), np.array(["failed", "ok"], dtype=object)
    stages = chance.lognormal(np.log([8, 25, 35, 80]), 0.3, (10_000, 4)).round(1)
    keys = ("dns_ms", "connect_ms", "tls_ms", "response_ms")
    measured = np.array(
        [
            canonical_json(dict(zip(keys, each, strict=True), status=200))
            for each in stages.tolist()
        ],
        dtype=object,
    )
    shared = {"vendor": "acme", "vantage": "main", "every": EVERY, "layer": "control_plane"}
    shared |= {"settings_hash": "66abfb036238", "recorded_at": START + DAYS * DAY}
    for day in range(DAYS):
        ticks, series = np.nonzero(outcomes[:, day * TICKS_A_DAY :][:, :TICKS_A_DAY].T != MISSING)
        ticks, like = ticks + day * TICKS_A_DAY, chance.integers(len(stages), size=len(ticks))
        columns = {
            "series": NAMES[series],
            "at": starts[series, ticks],
            "outcome": words[outcomes[series, ticks]],
            "seconds": (stages[like].sum(axis=1) / 1000).round(4),
            "measurements": measured[like],
        }
        edges = (START + day * DAY, START + (day + 1) * DAY - 1)
        with deployment.ledger.transaction() as connection:
            mark_changed(
                connection, ((Stream("acme", n, "main"), at) for n in NAMES for at in edges)
            )
            insert_columns(
                connection, observations, shared, {k: v.tolist() for k, v in columns.items()}
            )
    began = time.perf_counter()
    for day in range(-1, DAYS + 1):
        rollups_over(deployment.ledger, "acme", Span(START + day * DAY, START + (day + 1) * DAY))
    return time.perf_counter() - began


def _add_eleven_months(deployment: Deployment) -> None:
    first = START // DAY
    month = deployment.ledger.rows(select(days).where(days.c.day.between(first, first + DAYS - 1)))

    def moved(row, back: int) -> dict:
        timeline = {
            name: [[edge - back * DAY for edge in span] for span in spans]
            for name, spans in row.rollup["timeline"].items()
        }
        return row._asdict() | {
            "day": row.day - back,
            "rollup": row.rollup | {"timeline": timeline},
        }

    with deployment.ledger.transaction() as connection:
        insert_new(connection, days, [moved(r, n * DAYS) for n in range(1, 12) for r in month])


@contextmanager
def _prometheus(folder: Path, outcomes: np.ndarray, starts: np.ndarray) -> Iterator[Callable]:
    samples, data, config = folder / "samples.txt", folder / "data", folder / "prometheus.yml"
    with samples.open("w") as file:
        for name, values, times in zip(NAMES, outcomes, starts, strict=True):
            line, seen = f'probe_success{{instance="{name}"}} %d %.4f\n', values != MISSING
            # promtool cuts seconds down to milliseconds, so each is given a half more.
            pairs = zip(values[seen].tolist(), ((times[seen] + 0.5) / 1000).tolist(), strict=True)
            file.write("".join(map(line.__mod__, pairs)))
        file.write("# EOF\n")
    backfill = [require("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=486h"]
    subprocess.run([*backfill, "openmetrics", samples, data], check=True, capture_output=True)
    config.write_text("{}")
    port = free_port()
    options = [f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}"]
    options += [f"--storage.tsdb.path={data}", "--storage.tsdb.retention.time=100y"]
    query = {
        "query": f"avg_over_time(probe_success[{DAYS}d])",
        "time": START // SECOND + DAYS * 86400,
    }
    with serving([require("prometheus"), *options], port), requests.Session() as session:
        session.trust_env = False
        wait_for(lambda: session.get(f"http://127.0.0.1:{port}/-/ready").ok, "Prometheus", 120)

        def averages() -> dict[str, float]:
            reply = session.get(f"http://127.0.0.1:{port}/api/v1/query", params=query).json()
            return {r["metric"]["instance"]: float(r["value"][1]) for r in reply["data"]["result"]}

        yield averages


def _statements(deployment: Deployment) -> str:
    return json.dumps([each.to_json() for each in assess_month(deployment, MONTH)])


def _disagreement(statements: str, averages: dict[str, float]) -> float:
    """Prometheus leaves gaps out, so its figure is the share of the time seen that was up."""
    shares = {
        each["contract"]: 1
        - each["downtime_seconds"] / (each["period_seconds"] - each["unknown_seconds"])
        for each in json.loads(statements)
    }
    assert shares.keys() == averages.keys() == set(NAMES)
    return max(abs(shares[name] - averages[name]) for name in NAMES)


def _timed(*rivals: Callable[[], object]) -> list[float]:
    """The median seconds of each."""
    seconds: list[list[float]] = [[] for _ in rivals]
    for _ in range(TURNS):
        for rival, own in zip(rivals, seconds, strict=True):
            began = time.perf_counter()
            rival()
            own.append(time.perf_counter() - began)
    return list(map(median, seconds))


if __name__ == "__main__":
    print(*measure(), sep="\n")

"""Bytes of archive for each healthy observation, beside gzip of the same rows.

The real watch probes a local server over TLS. The server delays its handshake and its reply as a
distant one would; the name lookup and the connection, which cannot be delayed on loopback, get a
like delay afterwards. Each row keeps its timings and how late it started, and is moved to the grid
of the cadence. None is used twice in a day, and the server sends no request id.

One day of one series is sealed alone, which is the worst case, and every file of the archive is
counted, the manifest too. A busy machine adds to the jitter, and so to the size.
"""

import gzip
import lzma
import math
import os
import random
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.goals.result import Result
from testbed.console import Console
from testbed.proxies import certificate, listening
from vendorwatch.archive.sealing import seal
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.observations import Record, scan, store, streams_of
from vendorwatch.util.hashing import canonical_json
from vendorwatch.util.instants import DAY, SECOND, from_iso
from vendorwatch.watch.series import series_of

GOAL = 20
CADENCES = {"15 s": 15 * SECOND, "30 s": 30 * SECOND, "5 min": 300 * SECOND}
MIDNIGHT = from_iso("2026-03-10T00:00:00Z")
SERIES, WATCH_SECONDS, MOST_WATCHES = 50, 40, 8
# Each is log-normal: its median in milliseconds, and its sigma.
DELAYS = {"dns": (8, 0.6), "connect": (25, 0.15), "tls": (35, 0.25), "response": (80, 0.4)}


def measure() -> list[Result]:
    probed: list[Record] = []
    for seed in range(MOST_WATCHES):  # a busy machine loses some attempts
        if len(probed) < DAY // min(CADENCES.values()):
            with tempfile.TemporaryDirectory() as folder:
                probed += _probed(Path(folder), random.Random(seed))
    alone = [_sealed(name, every, probed) for name, every in CADENCES.items()]
    together = _sealed("5 min, five series to a vendor", CADENCES["5 min"], probed, series=5)
    return [*alone, together]


def _delay_ms(stage: str, chance: random.Random) -> float:
    median, sigma = DELAYS[stage]
    return chance.lognormvariate(math.log(median), sigma)


def _probed(folder: Path, chance: random.Random) -> list[Record]:
    """Healthy rows, each with how long after its tick it began in place of `at`."""
    public, context = certificate(folder)

    def answer(connection):
        time.sleep(_delay_ms("tls", chance) / 1000)
        with context.wrap_socket(connection, server_side=True) as secure:
            secure.recv(4096)
            time.sleep(_delay_ms("response", chance) / 1000)
            secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    with listening(answer) as port, patch.dict(os.environ, SSL_CERT_FILE=str(public)):
        probe = {"kind": "http", "url": f"https://127.0.0.1:{port}/", "every": "1s"}
        console = Console(folder, acme={"probes": {f"api{n}": probe for n in range(SERIES)}})
        watched = console.run("watch", "--for", f"{WATCH_SECONDS}s")
    assert watched.status == 0, watched.stderr
    with Deployment.open(folder / "vendorwatch.yaml") as deployment:
        ticks = {each.name: each.tick_from(0) for each in series_of(deployment.config, ["acme"])}
        rows = scan(deployment.ledger, streams_of(deployment.ledger, "acme"))
        return [
            _from_afar(row, chance)._replace(at=(row.at - ticks[row.series]) % SECOND)
            for row in rows
            if row.outcome == "ok"
        ]


def _from_afar(row: Record, chance: random.Random) -> Record:
    more = {f"{stage}_ms": _delay_ms(stage, chance) for stage in ("dns", "connect")}
    measured = row.measured | {key: round(row.measured[key] + ms, 1) for key, ms in more.items()}
    seconds = round(row.seconds + sum(more.values()) / 1000, 4)
    return row._replace(seconds=seconds, measurements=canonical_json(measured))


def _sealed(cadence: str, every: int, probed: list[Record], series: int = 1) -> Result:
    count = DAY // every * series
    assert len(probed) >= count, f"the watch gave only {len(probed)} healthy rows"
    day = [
        row._replace(
            series=f"api{n % series}", every=every, at=MIDNIGHT + n * every // series + row.at
        )
        for n, row in enumerate(random.Random(2).sample(probed, count))
    ]
    with tempfile.TemporaryDirectory() as name:
        Console(Path(name), acme={})
        with Deployment.open(Path(name, "vendorwatch.yaml")) as deployment:
            with deployment.ledger.transaction() as connection:
                store(connection, day, MIDNIGHT + DAY)
            seal(deployment.ledger, store_of(deployment), MIDNIGHT + 2 * DAY)
            archive = deployment.folders.state / "archive"
        size = sum(path.stat().st_size for path in archive.rglob("*") if path.is_file())
        lines = b"".join(lzma.decompress(path.read_bytes()) for path in archive.rglob("*.xz"))
    assert lines.count(b"\n") == count
    ours, peer = size / count, len(gzip.compress(lines, 9)) / count
    return Result(
        f"Archive size for a healthy HTTPS observation, every {cadence}",
        f"under {GOAL} bytes",
        f"{ours:.1f} bytes; gzip -9 of the same rows {peer:.1f}, plain {len(lines) / count:.0f}",
        ours < GOAL,
    )


if __name__ == "__main__":
    print(*measure(), sep="\n")

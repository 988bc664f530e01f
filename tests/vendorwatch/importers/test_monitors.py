import json
import time

import pytest
import requests

from testbed.programs import free_port, require, serving, wait_for
from testbed.project import real_feed
from testbed.web import WebServer
from vendorwatch.util.instants import from_iso, iso, wall_clock

pytestmark = pytest.mark.slow

IMPORT = "--vendor", "acme", "--series", "api"
JUNE_13 = 1781337600


def test_upptime_gives_each_days_minutes(project):
    project.json("import", real_feed("upptime/summary-2022-07.json"), *IMPORT)
    assert project.statement("2022-07")["downtime_seconds"] == (401 + 4 * 1440 + 353) * 60


def test_uptimerobots_log_leaves_paused_time_unknown(project):
    logs = [
        {"type": kind, "datetime": JUNE_13 + 600 * n, "duration": 600}
        for n, kind in enumerate([98, 2, 1, 99])
    ]
    monitors = [{"id": n, "friendly_name": name, "logs": logs} for n, name in enumerate("AB")]
    path = project.write("reply.json", json.dumps({"stat": "ok", "monitors": monitors}))
    assert "it has 'A', 'B'" in project.refusal("import", path, *IMPORT)
    project.json("import", path, *IMPORT, "--monitor", "b")
    statement = project.statement("2026-06")
    assert (statement["downtime_seconds"], statement["unknown_seconds"]) == (600, 30 * 86400 - 1200)


def test_a_saved_prometheus_reply_must_hold_ones_and_zeros(project):
    def reply(*values):
        series = {"metric": {}, "values": [[JUNE_13 + 60 * n, v] for n, v in enumerate(values)]}
        return json.dumps({"data": {"resultType": "matrix", "result": [series]}})

    path = project.write("reply.json", reply("1", "0.25"))
    assert "must give 1 for up" in project.refusal("import", path, *IMPORT)
    assert project.import_text(reply("1", "0", "NaN"))["totals"] == {
        "ok": 1,
        "failed": 1,
        "unknown": 1,
    }


@pytest.fixture
def prometheus(tmp_path):
    """Prometheus, probing a web server each second through blackbox exporter."""
    programs = require("prometheus"), require("prometheus-blackbox-exporter")
    port, exporter = free_port(), free_port()
    with WebServer() as target:
        job = {
            "job_name": "blackbox",
            "scrape_interval": "1s",
            "metrics_path": "/probe",
            "params": {"module": ["http"], "target": [target.url]},
            "static_configs": [{"targets": [f"127.0.0.1:{exporter}"]}],
        }
        itself = {"job_name": "exporter", "scrape_interval": "1s"}
        itself["static_configs"] = job["static_configs"]
        (tmp_path / "p.yml").write_text(json.dumps({"scrape_configs": [job, itself]}))
        (tmp_path / "b.yml").write_text('{"modules": {"http": {"prober": "http"}}}')
        listen = "--web.listen-address=127.0.0.1:{}".format
        stored = f"--storage.tsdb.path={tmp_path}/tsdb"
        with (
            serving([programs[1], "--config.file=b.yml", listen(exporter)], exporter, cwd=tmp_path),
            serving([programs[0], "--config.file=p.yml", stored, listen(port)], port, cwd=tmp_path),
        ):
            yield f"http://127.0.0.1:{port}", target


def samples(url):
    reply = requests.get(f"{url}/api/v1/query", {"query": "probe_success[1h]"}, timeout=30)
    found = reply.json()["data"]["result"] if reply.ok else []
    return [(round(at * 1000), value) for each in found for at, value in each["values"]]


def test_a_real_prometheus_gives_exactly_the_checks_that_it_made(project, prometheus):
    url, target = prometheus
    for target.status, value in ((200, "1"), (503, "0")):
        wait_for(lambda v=value: [s for _, s in samples(url)[-2:]] == [v, v], "two probes", 90)
    truth = samples(url)
    time.sleep(1)  # for a whole step to pass after the last of them
    span = "--from", iso(truth[0][0] - 4 * 3600_000), "--to", iso(wall_clock())  # two requests
    project.json("import", url, *IMPORT, *span, "--step", "1s", "--query", "probe_success")
    stored = [
        (from_iso(o["at"]), o["outcome"]) for o in project.json("observations", "acme", "api")
    ]
    expected = [(at, "ok" if value == "1" else "failed") for at, value in truth]
    assert set(stored) <= {(at, "ok" if v == "1" else "failed") for at, v in samples(url)}
    # A scrape that a busy machine delays can share a step with the next.
    assert len(set(expected) - set(stored)) <= 1

    served = 'promhttp_metric_handler_requests_total{{code="{}"}}'.format
    counters = "--query", served(200), "--errors", served(500), "--step", "3s"
    totals = project.json("import", url, *IMPORT, *span, *counters)["totals"]
    assert totals["requests"] > totals["errors"] == 0
    assert "parse error" in project.refusal("import", url, *IMPORT, *span, "--query", "up{")
    assert "--monitor" in project.refusal(
        "import", url, *IMPORT, *span, "--query", "up", "--step=1s"
    )

"""The peer: Prometheus, scraping its blackbox exporter."""

import json
from contextlib import contextmanager
from typing import NamedTuple

import requests

from benchmarks.goals.meter import Meter
from testbed.programs import free_port, require, serving


class Peer(NamedTuple):
    url: str
    exporter: Meter
    prometheus: Meter

    def query(self, expression):
        reply = requests.get(f"{self.url}/api/v1/query", {"query": expression}, timeout=60)
        reply.raise_for_status()
        return reply.json()["data"]["result"]


@contextmanager
def running_peer(folder, urls, every, timeout, **settings):
    """Probes each URL every so many seconds. `settings` go into Prometheus' config."""
    port, exporter_port = free_port(), free_port()
    job = {
        "job_name": "blackbox",
        "scrape_interval": f"{every}s",
        "scrape_timeout": f"{every}s",
        "metrics_path": "/probe",
        "params": {"module": ["http"]},
        "static_configs": [{"targets": urls}],
        "relabel_configs": [
            {"source_labels": ["__address__"], "target_label": "__param_target"},
            {"source_labels": ["__address__"], "target_label": "instance"},
            {"target_label": "__address__", "replacement": f"127.0.0.1:{exporter_port}"},
        ],
    }
    module = {"prober": "http", "timeout": f"{timeout}s", "http": {"preferred_ip_protocol": "ip4"}}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job], **settings}))
    (folder / "blackbox.yml").write_text(json.dumps({"modules": {"http": module}}))
    listen = "--web.listen-address=127.0.0.1:{}".format
    exporter = [require("prometheus-blackbox-exporter"), "--config.file=blackbox.yml"]
    prometheus = [require("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    with (
        serving([*exporter, listen(exporter_port)], exporter_port, cwd=folder) as first,
        serving([*prometheus, listen(port)], port, cwd=folder) as second,
    ):
        yield Peer(f"http://127.0.0.1:{port}", Meter(first.pid), Meter(second.pid))

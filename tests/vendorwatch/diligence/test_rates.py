from testbed.console import Console
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.rates import compare, tunnel_rate
from vendorwatch.evidence.observations import Record, store
from vendorwatch.evidence.periods import Period, annotate
from vendorwatch.sla.spans import Span
from vendorwatch.watch.series import series_of

START = 1_780_000_000_000


def test_only_what_the_tunnel_did_is_counted(tmp_path):
    tunnel = {"kind": "tunnel", "proxy": "http://127.0.0.1:1", "target": "127.0.0.1:1"}
    Console(tmp_path, acme={"probes": {"new": tunnel | {"was": "old"}, "idle": tunnel}})
    seen = [
        ("old", "ok", "network"),
        ("old", "failed", "network"),
        ("new", "ok", "network"),
        ("new", "unknown", "network"),
        ("new", "failed", "control_plane"),
        ("new", "failed", "network"),  # corrected below
    ]
    records = [
        Record("acme", series, "main", START + number, 0.1, outcome, 1000, layer=layer)
        for number, (series, outcome, layer) in enumerate(seen)
    ]
    with Deployment.open(tmp_path / "vendorwatch.yaml") as deployment:
        with deployment.ledger.transaction() as connection:
            store(connection, records, START)
        correction = Period(Span(START + 5, START + 6), "unknown", "our firewall", "sre")
        annotate(deployment.ledger, "acme", "new", correction, START)
        used, idle = (
            tunnel_rate(deployment, series, Span(START, START + 9), 0.999)
            for series in series_of(deployment.config)
        )
    assert (used.failed, used.attempts, used.unknown) == (1, 3, 3)
    assert (idle.failure_percent, compare([used, idle], 0.999)) == (None, [])

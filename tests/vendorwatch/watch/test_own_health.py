import pytest
from prometheus_client.parser import text_string_to_metric_families

from testbed.programs import wait_for
from testbed.web import WebServer
from vendorwatch.alerts.alert import Alert, raise_alert
from vendorwatch.config.alerts import AlertKind
from vendorwatch.util.instants import HOUR, wall_clock

pytestmark = pytest.mark.slow


def test_now_says_when_nobody_is_watching(project, api):
    assert "vendorwatch itself: nobody is watching acme." in project.call("now").out
    project.json("watch", "--for", "1s")
    assert "vendorwatch itself: well." in project.call("now").out


@pytest.mark.parametrize("alerts_get_through", [True, False])
def test_the_heartbeat_stops_when_alerts_cannot_get_through(
    project, api, slack, alerts_get_through
):
    if not alerts_get_through:
        slack.stop()
        deployment = project.open()
        deployment.now = lambda: wall_clock() - HOUR
        raise_alert(deployment, Alert("a", AlertKind.OUTAGE, "a", "What.", "Do."))
    with WebServer() as switch:
        project.config["monitoring"] = {"heartbeat_url": switch.url}
        project.json("watch", "--for", "1s")
    assert len(switch.requests) == alerts_get_through


def test_running_on_a_watched_vendor_is_warned_of(project, monkeypatch):
    project.config["vendors"]["modal"] = {"driver": {"kind": "modal"}, "probes": {}}
    project.config["monitoring"] = {"runs_on": "acme"}
    monkeypatch.setenv("MODAL_TASK_ID", "ta-1")
    assert "runs on acme and modal" in project.call("now").out


def test_metrics_show_series_contracts_and_our_own_health(project, api):
    api.status = 503
    project.json("watch", "--for", "2s")
    families = text_string_to_metric_families(project.call("metrics").out)
    values = {sample.name: sample.value for family in families for sample in family.samples}
    assert values["vendorwatch_series_up"] == 0
    assert values["vendorwatch_watcher_on_duty"] == 1
    [statement] = project.json("sla")
    whole_budget = statement["period_seconds"] / 1000
    assert whole_budget - 10 < values["vendorwatch_contract_budget_left_seconds"] < whole_budget


def test_a_vantage_that_loses_the_database_spools_and_catches_up(project, api, postgres):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    project.config["storage"] = {"database": url}
    project.save()
    spool = project.folder / ".vendorwatch/spool"
    watch = project.start("watch", "--vantage", "second")
    try:
        wait_for(lambda: project.json("observations", "acme", "api"), "an observation", 60)
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        wait_for(lambda: len(list(spool.glob("*.json"))) >= 3, "the spool")
    finally:
        watch.kill()
        _, log = watch.communicate()
    spooled = len(list(spool.glob("*.json")))
    postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    before = len(project.json("observations", "acme", "api"))
    project.json("probe", "acme", "api")
    assert len(project.json("observations", "acme", "api")) >= before + spooled + 1
    assert list(spool.glob("*.json")) == []
    assert "Spooling to disk" in log

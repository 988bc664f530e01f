import dagster as dg
import pytest

from assets.resources import DeploymentResource
from sensors.alerts import vendorwatch_alerts
from vendorwatch.pipeline.vanished_vendors import alert_on_vanished_vendors, vanished_vendors

pytestmark = pytest.mark.slow

EVIDENCE = {
    "checks": "time,status\n2026-06-10T08:00Z,down\n2026-06-10T08:01Z,up\n",
    "outages": "start,end\n2026-06-10T08:00Z,2026-06-10T10:00Z\n",
    "requests": "time,requests,errors\n2026-06-10T08:00Z,9,1\n2026-06-10T08:01Z,9,1\n",
    "tickets": "id,opened,first_reply,severity\n1,2026-06-10T08:00Z,2026-06-10T12:00Z,1\n",
}


@pytest.fixture(autouse=True)
def in_july(project):
    project.set_clock("2026-07-02T00:00:00Z")


def rename(project, name="apex", **keys):
    project.config["vendors"] = {name: project.vendor | keys}


@pytest.mark.parametrize("kind", EVIDENCE)
def test_recent_evidence_is_missed_until_it_is_old_or_has_a_vendor_again(project, kind):
    project.import_text(EVIDENCE[kind])
    assert vanished_vendors(project.open()) == []
    rename(project)
    assert vanished_vendors(project.open()) == [("acme", ["recent evidence"])]
    project.set_clock("2026-10-02T00:00:00Z")
    assert vanished_vendors(project.open()) == []
    project.set_clock("2026-07-02T00:00:00Z")
    rename(project, was="acme")
    assert vanished_vendors(project.open()) == []
    rename(project, "zenith")
    assert vanished_vendors(project.open()) == [("apex", ["recent evidence"])]


def test_one_alert_and_a_warning_name_the_key(project, either_database):
    project.observe("2026-06-10T08:00Z", ".xx.")
    project.call("mute", "acme", "--for", "9h")
    rename(project)
    project.save()
    resource = DeploymentResource(config_path=str(project.path))
    vendorwatch_alerts(dg.build_sensor_context(), vendorwatch=resource)
    assert len(project.alerts()) == 1
    project.set_clock("2026-07-05T00:00:00Z")
    alert_on_vanished_vendors(project.open())
    [alert] = project.alerts()
    assert "`was: acme`" in alert["action"]
    [finding] = (each for each in project.json("check") if each["subject"] == "acme")
    assert (finding["level"], "`was: acme`" in finding["message"]) == ("warning", True)


def test_an_open_claim_is_missed_until_it_is_settled(project):
    project.import_text(EVIDENCE["outages"])
    project.json("claims", "prepare")
    project.json("claims", "file", "acme-uptime-2026-06", "--reference", "T-1")
    project.set_clock("2027-07-02T00:00:00Z")
    rename(project)
    assert vanished_vendors(project.open()) == [("acme", ["open claims"])]
    project.json("claims", "settle", "acme-uptime-2026-06")
    assert vanished_vendors(project.open()) == []


def test_the_controls_and_another_vantages_vendors_are_not_missed(project):
    project.observe("2026-06-10T08:00Z", "..", vendor="_controls")
    project.observe("2026-06-10T08:00Z", "..", vendor="theirs", vantage="second")
    assert vanished_vendors(project.open()) == []

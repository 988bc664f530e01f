"""One vendor's trouble delays no other's claim. Each stall lasts until that claim has arrived."""

import copy
from contextlib import contextmanager

import dagster as dg
import pytest

from assets import names
from assets.partitions import month_key
from dagster_project.build import build_definitions
from dagster_project.one_pass import one_pass
from probes.threads import in_background
from sensors import claims as claims_sensor
from testbed.programs import wait_for
from testbed.slack import CHANNEL, TOKEN
from testbed.stalling import HTTP_STALLS, stalling
from vendorwatch.claims import filing
from vendorwatch.claims.channels import web
from vendorwatch.claims.store import all_claims, claims_lock
from vendorwatch.fees import cost_explorer
from vendorwatch.pipeline.passes import prepare_contract
from vendorwatch.status import polling

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("aws_keys")]

DUE = "2026-08-29T12:00Z"
TROUBLES = {
    "status page": lambda url: ({"status_page": {"url": url}}, {}),
    "bill": lambda url: ({}, {"fee": {"cost_explorer": True, "service": "S", "endpoint_url": url}}),
    "channel": lambda url: ({}, {"filing": {"channel": "webhook", "url": url}}),
}


@pytest.fixture
def instance(tmp_path_factory):
    with dg.DagsterInstance.local_temp(str(tmp_path_factory.mktemp("dagster"))) as instance:
        yield instance


@pytest.fixture
def troubled(project, mail, monkeypatch):
    """Both `a-troubled`, which comes first in any order, and `acme` owe a credit for June."""
    # On a busy machine, a stall must not be given up before the claim has had its time.
    for module, name in [
        (polling, "_REQUEST_SECONDS"),
        (polling, "_VISIT_SECONDS"),
        (cost_explorer, "_SECONDS"),
        (web, "_SECONDS"),
    ]:
        monkeypatch.setattr(module, name, 300)

    def troubled(vendor=None, contract=None):
        other = copy.deepcopy(project.vendor) | {"account": "other"} | (vendor or {})
        other["contracts"]["uptime"] |= {"filing": None} | (contract or {})
        project.config["vendors"] = {"a-troubled": other, "acme": project.vendor}
        project.set_clock("2026-05-01T00:00Z")
        project.open()
        project.set_clock("2026-06-11T00:00Z")
        outages = project.write("outages.csv", "start,end\n2026-06-10T08:00Z,2026-06-10T09:00Z\n")
        for name in project.config["vendors"]:
            project.json("import", outages, "--vendor", name, "--series", "api")

    return troubled


@contextmanager
def stall_and_work():
    """The work can end only after the stall, so it is waited for then."""
    started = []
    try:
        with stalling(*HTTP_STALLS["headers"]) as stall:
            yield stall, lambda work: started.append(in_background(work))
    finally:
        for each in started:
            each.result(120)


def arrives_meanwhile(mail, stall):
    wait_for(lambda: mail.messages and stall.asked.is_set(), "the claim", 100)
    return len(mail.messages) == 1 and not stall.hung_up.is_set()


def execute(deployment, instance, job, **options):
    job = build_definitions(deployment).resolve_job_def(job)
    return job.execute_in_process(instance=instance, raise_on_error=False, **options)


@pytest.mark.parametrize(
    ("trouble", "is_drafted"),
    [("status page", False), ("bill", False), ("channel", False), ("channel", True)],
)
def test_in_a_pass(project, mail, instance, troubled, trouble, is_drafted):
    with stall_and_work() as (stall, start):
        troubled(*TROUBLES[trouble](stall.url))
        if is_drafted:
            project.json("claims", "prepare")
        project.set_clock(DUE)
        deployment = project.open()
        start(lambda: one_pass(deployment, instance))
        assert arrives_meanwhile(mail, stall)
    assert len(project.json("claims", "list")) == 2


def test_a_due_claim_goes_before_its_own_vendors_page_is_read(project, mail, instance, troubled):
    with stall_and_work() as (stall, start):
        project.vendor["status_page"] = {"url": stall.url}
        troubled({"status_page": {}})
        project.json("claims", "prepare")
        project.set_clock(DUE)
        deployment = project.open()
        start(lambda: one_pass(deployment, instance))
        assert arrives_meanwhile(mail, stall)


@pytest.mark.parametrize("trouble", ["channel", "slack"])
def test_in_the_filing_job(project, mail, instance, troubled, trouble):
    with stall_and_work() as (stall, start):
        troubled(*TROUBLES["channel"](stall.url))
        project.json("claims", "prepare")
        project.set_clock(DUE)
        if trouble == "slack":
            project.config["vendors"].pop("a-troubled")
            project.config["slack"] = {"token": TOKEN, "channel": CHANNEL, "base_url": stall.url}
            filing.remind(project.open())
        deployment = project.open()
        start(lambda: execute(deployment, instance, names.FILING))
        assert arrives_meanwhile(mail, stall)


def test_a_slow_bill_comes_last_in_the_statements_job(project, instance, troubled):
    with stall_and_work() as (stall, start):
        troubled(*TROUBLES["bill"](stall.url))
        project.set_clock(DUE)
        deployment = project.open()
        key = month_key(deployment)
        start(lambda: execute(deployment, instance, names.STATEMENTS, partition_key=key))
        assert stall.asked.wait(60)
        assert [each.vendor for each in all_claims(deployment.ledger)] == ["acme"]


def test_a_vendor_that_is_being_filed_keeps_no_other_from_a_draft_or_a_run(
    project, mail, instance, troubled, monkeypatch
):
    troubled({}, {"filing": project.contract["filing"]})
    prepare_contract(project.open().contract("a-troubled", "uptime"))
    project.set_clock(DUE)
    deployment = project.open()
    definitions = build_definitions(deployment)
    waiting = dg.DagsterRun(names.FILING, status=dg.DagsterRunStatus.STARTED)
    instance.add_run(waiting)
    monkeypatch.setattr(claims_sensor, "_STARTING_SECONDS", 0)
    context = dg.build_sensor_context(
        instance, definitions=definitions, resources=definitions.resources
    )
    with claims_lock(deployment.ledger, "a-troubled"):
        key = month_key(deployment)
        assert execute(deployment, instance, names.STATEMENTS, partition_key=key).success
        tick = definitions.resolve_sensor_def("vendorwatch_due_claims").evaluate_tick(context)
        [request] = tick.run_requests
        assert execute(deployment, instance, names.FILING, run_config=request.run_config).success
    assert [("acme-uptime" in each["Subject"]) for each in mail.messages] == [True]


def test_a_draft_that_had_to_wait_for_a_filing_gets_another_run(project, instance, troubled):
    troubled()
    project.set_clock(DUE)
    deployment = project.open()
    definitions = build_definitions(deployment)
    sensor, cursor = definitions.resolve_sensor_def("vendorwatch_new_evidence"), None

    def runs_again():
        nonlocal cursor
        context = dg.build_sensor_context(
            instance, cursor, definitions=definitions, resources=definitions.resources
        )
        tick = sensor.evaluate_tick(context)
        cursor = tick.cursor
        for request in tick.run_requests:
            execute(deployment, instance, names.STATEMENTS, partition_key=request.partition_key)
        return bool(tick.run_requests)

    with claims_lock(deployment.ledger, "acme"):
        assert runs_again()
    assert [each.vendor for each in all_claims(deployment.ledger)] == ["a-troubled"]
    assert runs_again()
    assert len(all_claims(deployment.ledger)) == 2
    assert not runs_again()


@pytest.mark.parametrize("step", ["files_at", "assess_validated", "build_bundle"])
def test_an_exception_in_one_contract(project, mail, instance, troubled, monkeypatch, step):
    troubled({}, {"filing": project.contract["filing"]})
    project.json("claims", "prepare")
    project.set_clock(DUE)
    real = getattr(filing, step)

    def faulty(*arguments, **options):
        if any(getattr(each, "vendor", None) == "a-troubled" for each in arguments):
            raise ZeroDivisionError("a bug")
        return real(*arguments, **options)

    monkeypatch.setattr(filing, step, faulty)
    assert not one_pass(project.open(), instance)
    assert [("acme-uptime" in each["Subject"]) for each in mail.messages] == [True]
    assert "a bug" in project.alerts("run_failed")[0]["detail"]

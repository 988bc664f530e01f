import random

import pytest

from testbed.bundles import verifies


def measured(project, *keys, **terms):
    project.contract |= terms
    statement = project.statement("2026-06")
    return tuple(statement[key] for key in keys)


@pytest.fixture(autouse=True)
def in_july(project):
    project.set_clock("2026-07-02T00:00Z")


@pytest.mark.parametrize("threshold", [{"down_above": 5}, {}])
def test_stray_canary_failures_never_stand_for_an_error_rate(project, threshold):
    rng = random.Random(1)
    pattern = "".join("x" if rng.random() < 0.04 else "." for _ in range(3000))
    project.observe("2026-06-10T00:00Z", pattern, every=30)
    terms = {"measure": "error_rate", "bucket": "1m", **threshold}
    assert measured(project, "verdict", "downtime_seconds", **terms) == ("inconclusive", 0)
    project.observe("2026-06-20T00:00:30Z", "x" * 120, every=30, request_id="r1")
    assert measured(project, "verdict", "downtime_seconds") == ("breached", 61 * 60)
    assert verifies(project)


def test_only_the_named_statuses_are_errors(project):
    project.observe("2026-06-10T00:00Z", "x" * 60, cause="timed out")
    project.observe("2026-06-11T00:00Z", "x" * 60, measurements='{"status":502}')
    project.observe("2026-06-12T00:00Z", "x" * 20, measurements='{"status":503}')
    terms = {"measure": "error_rate", "error_statuses": [500, 503]}
    assert measured(project, "downtime_seconds", **terms) == (1200,)


def test_counts_coarser_than_the_bucket_prove_nothing(project):
    project.import_text("time,requests,errors\n2026-06-10T00:00Z,100,90\n", "--every", "1h")
    assert measured(project, "downtime_seconds", measure="error_rate") == (0,)
    assert measured(project, "downtime_seconds", bucket="1h") == (3240,)


def test_a_ratio_warns_and_is_breached_only_at_the_close(either_database, project):
    project.contract |= {"measure": "success_rate", "commitment": 99}
    project.set_clock("2026-05-01T00:00Z")
    project.open()
    project.set_clock("2026-06-30T23:59Z")
    project.observe("2026-06-01T00:00Z", ("." * 19 + "x") * 36, every=3600)
    assert project.json("claims", "prepare") == []
    assert "under its commitment so far" in project.alerts("budget")[0]["title"]
    project.set_clock("2026-07-01T00:00Z")
    keys = "verdict", "achieved_percent", "credit_amount", "events"
    expected = "breached", "95.000000", "3000.00", {"total": 720, "bad": 36}
    assert measured(project, *keys) == expected
    assert verifies(project)
    assert project.claim()["waits_because"] == []


def test_a_few_samples_give_no_verdict_and_a_thin_breach_waits(project):
    project.observe("2026-06-01T00:00Z", "." * 90 + "xx", every=3600)
    assert measured(project, "verdict", measure="success_rate", commitment=99) == ("inconclusive",)
    project.observe("2026-06-10T00:00Z", "." * 20, every=3600)
    [claim] = project.json("claims", "prepare")
    assert "covers under 95%" in claim["waits_because"][-2]
    assert "chance" in claim["waits_because"][-1]


def test_a_latency_percentile(project):
    for day, pattern, took in ((1, "." * 196, 25), (15, "...." + "xx", 25.1)):
        timing = f'{{"resume_ms":{took}}}'
        project.observe(f"2026-06-{day:02}T00:00Z", pattern, every=3600, measurements=timing)
    terms = {"measure": "latency", "measurement": "resume_ms", "within": "25ms"}
    assert measured(project, "verdict", "achieved_percent", **terms) == ("breached", "98.000000")
    assert verifies(project)


def test_lost_checkpoints_count_only_where_the_storage_promised_to_keep_them(project):
    for day, pattern, lost in ((1, "..", 0), (2, ".", 5000), (3, "x", 20)):
        tally = f'{{"acknowledged":5000,"lost":{lost}}}'
        project.observe(f"2026-06-0{day}T00:00Z", pattern, every=21600, measurements=tally)
    terms = {"measure": "durability", "commitment": 100}
    assert measured(project, "verdict", "events", **terms) == (
        "breached",
        {"total": 20000, "bad": 20},
    )


def test_support_response_time(project):
    project.import_text(
        "id,opened,severity,first_reply\n"
        "T1,2026-06-01T10:00Z,Sev 1,2026-06-01T10:15Z\n"
        "T2,2026-06-02T10:00Z,P1,2026-06-02T10:16Z\n"
        "T3,2026-06-03T10:00Z,3,2026-06-09T10:00Z\n"
        "T4,2026-06-20T10:00Z,1,\n"
    )
    terms = {"measure": "response_time", "within": "15m", "severities": 1}
    assert measured(project, "events", **terms) == ({"total": 2, "bad": 1},)
    assert verifies(project)
    assert (
        "Ticket T2: first reply after 16 min" in (project.folder / "bundle/letter.txt").read_text()
    )


def test_an_annotation_takes_errors_out_of_a_rate(project):
    rows = "".join(f"2026-06-10T00:{minute:02}Z,10,10\n" for minute in range(0, 60, 5))
    project.import_text(f"time,requests,errors\n{rows}")
    span = "--from", "2026-06-10T00:00Z", "--to", "2026-06-10T00:21Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our bug")
    assert measured(project, "downtime_seconds", measure="error_rate") == (35 * 60,)

"""Statements through the `sla` command, on both kinds of ledger."""

import random

import pytest

from vendorwatch.util.instants import MINUTE, from_iso, iso

pytestmark = pytest.mark.usefixtures("either_database")

HTTP = {"kind": "http", "url": "http://127.0.0.1:9/"}


@pytest.fixture(autouse=True)
def in_august(project):
    project.set_clock("2026-08-10T12:00:00Z")


def figures(statement, *keys):
    return tuple(statement[key] for key in keys)


def test_44_minutes_breach_in_june_and_not_in_july(project):
    project.import_outages(
        ("2026-06-10T08:00Z", "2026-06-10T08:44Z"),
        ("2026-07-10T08:00Z", "2026-07-10T08:44Z"),
        options=("--complete-for", "2026-06", "--complete-for", "2026-07"),
    )
    keys = "verdict", "achieved_percent", "credit_amount", "claim_deadline"
    june, july = project.statement("2026-06"), project.statement("2026-07")
    assert figures(june, *keys) == ("breached", "99.898148", "1200.00", "2026-08-31")
    assert figures(july, *keys) == ("met", "99.901433", "0.00", None)


@pytest.mark.parametrize(
    ("end", "verdict", "credit"),
    [
        ("00:43:12", "met", "0.00"),
        ("07:12:00", "breached", "1200.00"),
        ("07:12:01", "breached", "3000.00"),
    ],
)
def test_a_figure_exactly_on_a_bound_is_not_below_it(project, end, verdict, credit):
    outage = ("2026-06-10T00:00Z", f"2026-06-10T{end}Z")
    project.import_outages(outage, options=("--complete-for", "2026-06"))
    assert figures(project.statement("2026-06"), "verdict", "credit_amount") == (verdict, credit)


def test_with_no_evidence_there_is_no_achieved_figure(project):
    keys = "verdict", "achieved_percent", "coverage_percent"
    assert figures(project.statement("2026-06"), *keys) == ("inconclusive", None, "0.000000")
    assert project.statement()["verdict"] == "open"


def test_five_unwatched_hours_are_unknown_and_not_up(project):
    project.set_clock("2026-08-01T10:00:00Z")
    project.observe("2026-08-01T00:00Z", "." * 120 + " " * 300 + "." * 180)
    keys = "achieved_percent", "worst_case_percent", "coverage_percent", "unknown_seconds"
    assert figures(project.statement(), *keys) == ("100.000000", "50.000000", "50.000000", 18000)


def test_overlapping_outages_count_once(project):
    project.contract["evidence"] = ["api", "other"]
    project.import_outages(
        ("2026-06-10T00:00Z", "2026-06-10T05:00Z"), ("2026-06-10T04:00Z", "2026-06-10T07:00Z")
    )
    project.import_outages(("2026-06-10T06:00Z", "2026-06-10T07:12Z"), series="other")
    assert project.statement("2026-06")["downtime_seconds"] == 432 * 60


def checks_csv(*runs):
    at, rows = from_iso("2026-08-01T00:00Z"), []
    for count, minutes, status in runs:
        for _ in range(count):
            rows.append(f"{iso(at)},{status}\n")
            at += minutes * MINUTE
    return rows


def test_uptime_is_weighted_by_time_and_not_by_count(project):
    project.set_clock("2026-08-01T02:00:00Z")
    project.import_text("time,status\n" + "".join(checks_csv((60, 1, "up"), (12, 5, "down"))))
    keys = "downtime_seconds", "worst_case_percent", "coverage_percent"
    assert figures(project.statement(), *keys) == (3600, "50.000000", "100.000000")


def test_the_order_of_arrival_changes_nothing(project):
    project.config["vendors"]["twin"] = project.vendor
    rows = checks_csv((1400, 1, "up"), (90, 1, "down"), (60, 1, "up"))
    project.import_text("time,status\n" + "".join(rows), "--every", "1m")
    in_order = project.json("sla")[0]
    random.Random(1).shuffle(rows)
    for part in (rows[:500], rows[1000:], rows[400:1100]):
        path = project.write("part.csv", "time,status\n" + "".join(part))
        project.json("import", path, "--vendor", "twin", "--series", "api", "--every", "1m")
        shuffled = project.json("sla")[1]
    assert in_order["downtime_seconds"] == 5400
    own = {"vendor": None, "revision": None, "evidence_hash": None}
    assert shuffled | own == in_order | own


@pytest.mark.parametrize(
    ("pattern", "down"),
    [
        ("..x..", 60),  # a lone failure
        ("..xx.", 600),
        (".x?x.", 600),  # joined by an unknown, which adds nothing
        (".x  x.", 120),  # a gap parts them
    ],
)
def test_what_failures_five_minutes_apart_are_worth(project, pattern, down):
    project.observe("2026-06-10T23:50Z", pattern, every=300)
    assert project.statement("2026-06")["downtime_seconds"] == down


def test_sparse_probes_are_no_evidence_of_uptime(project):
    project.observe("2026-06-10T00:00Z", "..xxxx..", every=3600)
    assert figures(project.statement("2026-06"), "downtime_seconds", "achieved_percent") == (
        0,
        None,
    )


def test_a_minimum_outage_is_judged_before_the_outage_is_cut(project):
    project.contract["min_outage"] = "5m"
    project.contract["exclusions"] = [{"start": "2026-06-20T10:00Z", "end": "2026-06-20T10:04Z"}]
    project.observe("2026-05-31T23:55Z", ".xxxxxx.")  # two of its six minutes are in June
    project.observe("2026-06-10T10:00Z", "xxxx.")
    project.observe("2026-06-20T10:00Z", "xxxxx.")
    statement = project.statement("2026-06")
    assert figures(statement, "downtime_seconds", "excluded_seconds") == (180, 240)


def test_a_deadline_runs_from_the_day_a_long_outage_began(project):
    project.contract["deadline"] = {"days_after_incident": 90}
    project.observe("2026-05-28T12:00Z", "." + "x" * (4 * 288), every=300)
    assert project.statement("2026-06")["claim_deadline"] == "2026-08-26"


def test_the_window_follows_the_contracts_zone(project):
    project.contract["timezone"] = "America/Los_Angeles"
    project.import_outages(("2026-06-01T06:30Z", "2026-06-01T07:44Z"))
    keys = "window_start", "downtime_seconds"
    assert figures(project.statement("2026-06"), *keys) == ("2026-06-01T07:00:00Z", 44 * 60)


def test_time_outside_the_contracts_term_does_not_count(project):
    project.contract |= {"starts": "2026-06-11", "ends": "2026-06-30"}
    project.import_outages(("2026-06-10T23:00Z", "2026-06-11T00:10Z"))
    assert project.statement("2026-06")["downtime_seconds"] == 600
    assert project.json("sla", "--month", "2026-07") == []


def test_it_takes_a_strict_majority_of_the_vantages_that_reported(project):
    project.observe("2026-06-10T00:00Z", "xxxxxx", vantage="a")
    project.observe("2026-06-10T00:00Z", "xx..??", vantage="b")
    project.observe("2026-06-10T00:00Z", ".. ???", vantage="c")
    assert project.statement("2026-06")["downtime_seconds"] == 4 * 60


def test_a_maintenance_window_added_later_gives_a_new_revision(project):
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))
    keys = "revision", "verdict", "downtime_seconds"
    assert figures(project.statement("2026-06"), *keys) == (1, "breached", 3600)
    project.contract["exclusions"] = [{"start": "2026-07-10T08:00Z", "end": "2026-07-10T08:30Z"}]
    assert project.statement("2026-06")["revision"] == 1
    project.contract["exclusions"] = [{"start": "2026-06-10T08:00Z", "end": "2026-06-10T08:30Z"}]
    assert figures(project.statement("2026-06"), *keys) == (2, "inconclusive", 1800)


def test_renaming_a_probe_or_changing_its_interval_changes_no_past_statement(project):
    project.vendor["probes"] = {"api": HTTP | {"every": "1m"}}
    project.observe("2026-06-10T08:00Z", "." + "x" * 50 + ".")
    before = project.statement("2026-06")
    project.contract["evidence"] = ["gateway"]
    for probe in (HTTP | {"was": "api", "every": "1h"}, HTTP):  # then with `was` dropped again
        project.vendor["probes"] = {"gateway": probe}
        after = project.statement("2026-06")
        assert after | {"series_coverage_percent": before["series_coverage_percent"]} == before
    assert before["downtime_seconds"] == 3000


def test_an_annotation_corrects_the_statement_and_leaves_the_rows(project):
    project.observe("2026-06-10T08:00Z", "x" * 60)
    span = "--from", "2026-06-10T08:00Z", "--to", "2026-06-10T08:40Z"
    project.json("annotate", "acme", "api", *span, "--as", "unknown", "--reason", "our firewall")
    assert project.statement("2026-06")["downtime_seconds"] == 20 * 60
    assert {each["outcome"] for each in project.json("observations", "acme", "api")} == {"failed"}

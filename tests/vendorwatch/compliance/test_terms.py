import json

import pytest

from testbed.bundles import verifies
from testbed.status_pages import import_feed, incident, statuspage
from vendorwatch.config.catalogue import entry_named, entry_names
from vendorwatch.config.contract import Contract

# A Sunday, for 100 minutes.
START, END = "2026-06-07T02:00Z", "2026-06-07T03:40Z"
WINDOW = {"start": START, "end": "2026-06-07T03:00Z"}
FORMULA = [{"below": 99.9, "times_downtime": 432}]


def announced(time):
    return [WINDOW | {"announced": time}]


@pytest.fixture(autouse=True)
def an_outage(project):
    project.set_clock("2026-07-02T00:00Z")
    project.import_outages((START, END))


@pytest.mark.parametrize(
    ("terms", "key", "expected"),
    [
        ({"window": "billing_cycle", "cycle_day": 7}, "claim_deadline", "2026-09-06"),
        ({"window": "billing_cycle", "cycle_day": 31}, "window_start", "2026-06-30T00:00:00Z"),
        (
            {"lifetime": [{"end": "2026-06-07T03:00Z"}], "denominator": "lifetime"},
            "achieved_percent",
            "99.319727",
        ),
        ({"exclusions": [WINDOW], "denominator": "less_exclusions"}, "period_seconds", 2588400),
        (
            {
                "maintenance": {
                    "recurring": [{"every": "first sunday", "at": "2:00", "lasts": "1h"}]
                }
            },
            "downtime_seconds",
            2400,
        ),
        (
            {"maintenance": {"notice": "24h"}, "exclusions": announced("2026-06-06T02:00Z")},
            "downtime_seconds",
            2400,
        ),
        (
            {"maintenance": {"notice": "24h"}, "exclusions": announced("2026-06-06T02:01Z")},
            "downtime_seconds",
            6000,
        ),
        (
            {"maintenance": {"longest": "10m"}, "exclusions": announced("2026-06-01T00:00Z")},
            "downtime_seconds",
            5400,
        ),
        ({"outages_over": "100m"}, "downtime_seconds", 0),
        ({"round_down_to": "1h"}, "downtime_seconds", 3600),
        ({"evidence": ["api", "zone_b"], "down_when": "all"}, "downtime_seconds", 0),
        ({"free_hour_after": "40m"}, "free_hours", 1),
        ({"cap": 5}, "credit_amount", "600.00"),
        ({"credits": [{"below": 99.9, "per_hour": "3 USD"}]}, "credit_amount", "5.00"),
        (
            {
                "credits": FORMULA,
                "rolling_cap": {"months": 12},
                "earlier_credits": [
                    {"month": "2025-06", "percent": 100},
                    {"month": "2025-07", "amount": "9000 USD"},
                ],
            },
            "credit_amount",
            "3000.00",
        ),
        ({"changes": [{"from": "2026-06-01", "commitment": 99}]}, "credit_amount", "0.00"),
        ({"changes": [{"from": "2026-06-02", "commitment": 99}]}, "credit_amount", "1200.00"),
        (
            {"deadline": {"business_days_after_window": 3, "holidays": ["2026-07-03"]}},
            "claim_deadline",
            "2026-07-06",
        ),
        ({"deadline": {"days_after_breach": 30}}, "claim_deadline", "2026-07-07"),
        ({"fee": {"2026-06": "70 EUR", "2026-05": "1 EUR"}}, "credit_amount", "7.00"),
        ({"fee": {"2026-05": "1 EUR"}, "fee_period": "previous_window"}, "credit_amount", "0.10"),
        ({"fee": {"2026-05": "1 EUR"}}, "credit_amount", None),
    ],
)
def test_a_term(project, terms, key, expected):
    project.contract |= terms
    statement = project.statement("2026-06")
    assert statement[key] == expected
    if float(statement["credit_percent"]):
        assert verifies(project)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"extends": "aws-lamda"}, "extends: unknown catalogue entry 'aws-lamda'; did you mean"),
        ({"bucket": "5m"}, "bucket: has no meaning for `measure: uptime`"),
        ({"measure": "latency"}, "needs a limit"),
        ({"credits": [{"below": 99}]}, "credits[0]: give exactly one of"),
        ({"changes": [{"from": "2026-01-01", "comitment": 9}]}, "changes[0].comitment: unknown"),
        ({"filing": {"channel": "zendesk"}}, "filing.url: is required"),
        ({"fee": {"focus": "x.csv", "usage_type": "y"}}, "fee.usage_type: has no meaning"),
    ],
)
def test_a_mistake_is_refused_at_its_key(project, terms, message):
    project.contract |= terms
    assert message in project.refusal("sla")


@pytest.mark.parametrize(("announcement", "down"), [("06-01", 2400), ("06-07", 6000)])
def test_posted_maintenance_is_excluded_if_it_had_notice(project, announcement, down):
    posted = f"2026-{announcement}T00:00:00Z"
    times = {"created_at": posted, "started_at": posted, "updated_at": END, "resolved_at": None}
    work = times | {"id": "m", "name": "Upgrade", "impact": "maintenance", "status": "completed"}
    work |= {"scheduled_for": START, "scheduled_until": WINDOW["end"], "incident_updates": []}
    feed = {"page": {"id": "p", "updated_at": END}, "scheduled_maintenances": [work]}
    project.json("status", "import", project.write("f.json", json.dumps(feed)), "--vendor", "acme")
    assert project.statement("2026-06")["downtime_seconds"] == 6000
    project.contract["maintenance"] = {"notice": "48h"}
    project.contract["commitment"] = 99.99
    project.contract["credits"] = [{"below": 99.99, "percent": 10}]
    assert project.statement("2026-06")["downtime_seconds"] == down
    assert verifies(project)


def test_maintenance_on_a_component_since_renamed_is_excluded(project):
    project.vendor["status_page"] = {"components": "Sandboxes"}
    project.contract["maintenance"] = {"notice": "0s"}
    before, after = ([{"id": "c", "name": name}] for name in ("VMs", "Sandboxes"))
    planned = {"scheduled_for": START, "scheduled_until": WINDOW["end"], "components": before}
    later = incident("later", "2026-06-20T00:00Z", "2026-06-20T00:01Z", components=after)
    import_feed(project, statuspage(incident("work", "2026-06-01T00:00Z", None, **planned), later))
    assert project.statement("2026-06")["downtime_seconds"] == 2400


def test_a_claim_that_an_edit_of_the_regions_brings_about_waits(project):
    project.contract["evidence"] = "status_page"
    project.vendor["status_page"] = {"regions": "us-east1"}
    abroad = {"id": "g", "external_desc": "Down", "begin": START, "end": END, "severity": "high"}
    abroad["currently_affected_locations"] = [{"id": "asia-east1", "title": "Taiwan"}]
    import_feed(project, json.dumps([abroad]))
    assert project.statement("2026-06")["downtime_seconds"] == 0
    project.vendor["status_page"] = {"regions": "asia-east1"}
    [claim] = project.json("claims", "prepare")
    assert "a config edit changed the amount" in claim["waits_because"]
    assert verifies(project)


def test_an_allowance_of_no_maintenance_is_a_limit(project):
    project.contract["maintenance"] = {"notice": "48h", "total": "0s"}
    [shown] = project.json("contracts", "show")
    assert "unlimited_maintenance" not in [remark["code"] for remark in shown["review"]]
    assert any("maintenance is limited to 0" in sentence for sentence in shown["terms"])


def test_a_rolling_cap_counts_the_claims_of_earlier_months(project):
    project.contract |= {"credits": FORMULA, "rolling_cap": {"percent": 150}}
    project.import_outages(("2026-05-10T00:00Z", "2026-05-10T09:00Z"))
    assert [each["amount"] for each in project.json("claims", "prepare")] == ["12000.00", "6000.00"]
    assert verifies(project)


def test_every_catalogue_entry_is_a_valid_contract(project):
    for name in entry_names():
        unverified = entry_named(name).unverified
        assert unverified.keys() <= Contract.model_fields.keys()
        assert Contract(extends=name, evidence="api").verified == (not unverified)
        assert "commits to" in project.call("contracts", "catalogue", name).out


def test_unverified_terms_wait_until_they_are_confirmed(project):
    project.contract["extends"] = "gke-regional"
    assert "unverified" in " ".join(project.json("claims", "prepare")[0]["waits_because"])
    project.contract["verified"] = True
    assert "unverified" not in " ".join(project.json("claims", "prepare")[0]["waits_because"])


def test_a_key_that_the_config_sets_is_no_longer_called_unverified():
    contract = Contract(extends="aws-eks", evidence="api", bucket="5m")
    assert (contract.verified, list(contract.unverified)) == (False, ["down_at"])


@pytest.mark.parametrize(("bucket", "is_remarked"), [("5m", True), ("60m", False)])
def test_the_review_points_out_counts_that_are_too_coarse(project, bucket, is_remarked):
    project.contract |= {"measure": "error_rate", "bucket": bucket}
    project.import_text("time,requests,errors\n2026-06-08T00:00Z,900,900\n", "--every", "1h")
    [shown] = project.json("contracts", "show")
    assert ("cannot_prove" in [remark["code"] for remark in shown["review"]]) == is_remarked


def test_the_review(project):
    project.vendor["probes"] = {
        "api": {"kind": "http", "url": "http://127.0.0.1:9/", "every": "1h"}
    }
    project.contract |= {"window": "quarter", "sole_remedy": True, "layers": "compute"}
    project.contract["credits"] = [{"below": 99.5, "percent": 10}]
    [shown] = project.json("contracts", "show")
    assert shown["minutes_allowed"] == 132.48
    assert [remark["code"] for remark in shown["review"]] == [
        "long_window",
        "sole_remedy",
        "no_termination_right",
        "tier_gap",
        "uncovered_layers",
        "cannot_prove",
        "cannot_prove",
        "no_filing",
    ]
    assert "That allows 2 h 12 min 28 s down in 2026-Q3." in project.call("contracts", "show").out


def test_a_right_to_terminate_is_announced_when_near_and_when_earned(project):
    project.contract["termination"] = {"breaches": 3, "within": 6, "notice": "30d"}
    for month in ("01", "04", "05"):  # January is too long before July, but not before June
        project.import_outages((f"2026-{month}-10T00:00Z", f"2026-{month}-10T01:00Z"))
        project.json("claims", "prepare")
    assert [alert["title"] for alert in project.alerts("termination")] == [
        "acme uptime may now be terminated"
    ]
    assert "by 2026-07-30" in project.alerts("termination")[0]["action"]
    project.set_clock("2026-10-02T00:00Z")
    project.json("claims", "prepare")
    assert "one breach away" in project.alerts("termination")[-1]["title"]


def test_proposed_terms_are_replayed_and_nothing_is_stored(project):
    before = project.statement("2026-06")
    path = project.write(
        "offer.yaml", "commitment: 99.99\ncredits: [{below: 99.99, percent: 30}]\n"
    )
    year = project.json("sla", "--terms", path)
    assert (len(year), year[0]["window"], year[-1]["credit_amount"]) == (12, "2025-07", "3600.00")
    said = project.call("sla", "--terms", path, "--from", "2026-05", "--to", "2026-06-30").out
    assert "1 inconclusive, 1 breached; would have paid 3,600.00 USD" in said
    assert project.statement("2026-06") == before
    path.write_text("commitment: 99\nwindo: month\n")
    assert "offer.yaml, line 2: windo" in project.refusal("sla", "--terms", path)


@pytest.mark.parametrize(
    ("present", "offer", "credit"),
    [
        ("month", "window: quarter", "3600.00"),
        ("quarter", "window: month", "400.00"),
        ("month", "window: quarter\nfee: 30000 USD", "3000.00"),
    ],
)
def test_a_replay_fits_the_fee_to_the_window_on_offer(project, present, offer, credit):
    project.contract |= {"window": present, "commitment": 99.99}
    project.contract["credits"] = [{"below": 99.99, "percent": 10}]
    path = project.write("offer.yaml", offer)
    [replayed] = project.json("sla", "--terms", path, "--month", "2026-06")
    assert replayed["credit_amount"] == credit

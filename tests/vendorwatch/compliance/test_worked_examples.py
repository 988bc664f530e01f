"""Public SLAs through the config and the commands, to the cent and the day."""

import pytest

from vendorwatch.util.instants import MINUTE, from_iso, iso


def outages(*stretches):
    return "start,end\n" + "".join(f"{s.replace(' ', ',')}\n" for s in stretches), ()


def counts(start, minutes, *runs):
    at, rows = from_iso(start), ""
    for repeat, errors, requests in runs:
        for _ in range(repeat):
            rows += f"{iso(at)},{requests},{errors}\n"
            at += minutes * MINUTE
    return f"time,requests,errors\n{rows}", ("--every", f"{minutes}m")


MAINTENANCE = {
    "start": "2026-07-01T02:00Z",
    "end": "2026-07-01T02:30Z",
    "announced": "2026-06-29T02:00Z",
}
# The terms, the month, the evidence; then minutes down, uptime, percent, amount and last day.
EXAMPLES = {
    "exactly at the commitment": (
        {"extends": "aws-ec2-instance", "fee": "500 USD"},
        "2026-06",
        (
            outages("2026-06-10T08:00Z 2026-06-10T11:36Z")[0],
            ("--complete-for", "2026-06"),
        ),
        (216, "99.500000", "0.000000", "0.00", None),
    ),
    "on a tier's lower bound, with overlap": (
        {"extends": "aws-ec2-instance", "fee": "500 USD"},
        "2026-06",
        outages("2026-06-10T00:00Z 2026-06-10T05:00Z", "2026-06-10T04:00Z 2026-06-10T07:12Z"),
        (432, "99.000000", "10.000000", "50.00", "2026-08-31"),
    ),
    "clipped, not above the minimum, a leap day": (
        {"extends": "aws-ec2-region", "fee": "10 USD"},
        "2027-12",
        outages("2027-12-31T23:55Z 2028-01-01T00:20Z"),
        (5, "99.988799", "10.000000", "0.00", "2028-02-29"),
    ),
    "the mean of rates": (
        {"extends": "aws-s3-standard", "fee": "1234.56 USD"},
        "2026-10",
        counts("2026-10-05T00:00Z", 5, (8, 3, 3), (20, 0, 5000), (5, 200, 1000)),
        (45, "99.899193", "10.000000", "123.46", "2026-12-31"),
    ),
    "daylight saving, and 59 seconds": (
        {"extends": "gce-instance", "fee": "300 USD", "timezone": "America/Los_Angeles"},
        "2026-11",
        outages("2026-11-01T06:30Z 2026-11-01T07:44Z", "2026-11-12T10:00:00Z 2026-11-12T10:00:59Z"),
        (44, "99.898289", "10.000000", "30.00", "2026-12-30"),
    ),
    "a five-minute floor": (
        {"extends": "gke-regional", "fee": "72 USD", "timezone": "UTC"},
        "2026-09",
        outages(
            "2026-09-03T10:00Z 2026-09-03T10:04Z",
            "2026-09-08T10:00Z 2026-09-08T10:05Z",
            "2026-09-20T10:00Z 2026-09-20T10:17Z",
        ),
        (22, "99.949074", "10.000000", "7.20", "2026-10-08"),
    ),
    "exactly 5% is not down": (
        {"extends": "atlassian-premium", "fee": "2000 USD"},
        "2026-04",
        counts("2026-04-07T00:00Z", 1, (43, 100, 100), (10, 5, 100), (1, 6, 100)),
        (44, "99.898148", "10.000000", "200.00", "2026-05-15"),
    ),
    "a quarter": (
        {"extends": "github-enterprise", "fee": "6300 USD"},
        "2026-03",
        outages("2026-01-15T09:00Z 2026-01-15T10:40Z", "2026-03-02T09:00Z 2026-03-02T09:30Z"),
        (130, "99.899691", "5.000000", "315.00", "2026-04-30"),
    ),
    "a formula": (
        {"extends": "cloudflare-business", "fee": "250 USD", "affected": 60},
        "2026-06",
        outages("2026-06-05T17:00Z 2026-06-05T18:40Z"),
        (100, "99.768518", "0.138888", "0.35", "2026-07-31"),
    ),
    "30 days are not a month": (
        {"extends": "fly-enterprise", "fee": "2500 USD"},
        "2026-01",
        outages("2026-01-20T00:00:00Z 2026-01-20T14:52:48Z"),
        (892.8, "98.000000", "15.000000", "375.00", "2026-03-02"),
    ),
    "an exclusion, and an early deadline": (
        {"extends": "daytona", "fee": "4000 USD", "exclusions": [MAINTENANCE]},
        "2026-07",
        outages("2026-07-01T02:00Z 2026-07-01T02:53Z"),
        (23, "99.948476", "10.000000", "400.00", "2026-07-31"),
    ),
    "a gap in the table": (
        {"extends": "vercel-enterprise", "fee": "3000 USD"},
        "2026-09",
        outages("2026-09-14T00:00:00Z 2026-09-14T06:50:24Z"),
        (410.4, "99.050000", None, None, "2026-10-14"),
    ),
}


def worked(project, name):
    terms, month, (text, options), expected = EXAMPLES[name]
    project.contract.clear()
    project.contract.update(terms, evidence="api")
    project.set_clock(iso(from_iso(f"{month}-02T00:00Z") + 31 * 24 * 60 * MINUTE))
    project.import_text(text, *options)
    return project.statement(month), expected


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_worked_example(project, name):
    statement, (minutes, *expected) = worked(project, name)
    keys = "achieved_percent", "credit_percent", "credit_amount", "claim_deadline"
    assert [statement[key] for key in keys] == expected
    assert statement["downtime_seconds"] == round(minutes * 60)
    claims = project.json("claims", "prepare", "--month", EXAMPLES[name][1])
    amount, deadline = expected[2:]
    assert [(c["amount"], c["deadline"]) for c in claims] == [(amount, deadline)] * (
        amount != "0.00"
    )
    for claim in claims:
        project.json("claims", "export", claim["id"], "bundle")
        assert project.json("claims", "verify", "bundle")["verified"]


def test_the_formula_example_needs_a_notice_first(project):
    assert worked(project, "a formula")[0]["notice_deadline"] == "2026-06-12"


def test_a_gap_in_the_table_goes_to_a_person(project):
    worked(project, "a gap in the table")
    [claim] = project.json("claims", "prepare")
    assert "the figure falls in a gap between two tiers" in claim["waits_because"]
    assert "(300.00 USD or 750.00 USD)" in project.alerts("breach")[0]["detail"]

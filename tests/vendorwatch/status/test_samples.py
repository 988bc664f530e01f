"""Every format on a small sample about a made-up vendor, so that none needs the real feeds.

The expected values are worked out from the samples. Times are in UTC, and in 2026 unless they say.
"""

from functools import cache
from pathlib import Path
from unittest.mock import ANY

import pytest

from vendorwatch.status import formats
from vendorwatch.util.instants import from_iso, iso

SAMPLES = Path(__file__).parent / "samples"
ARN = "arn:example:health:"


def ulid(end):
    return f"01{end:0>24}"


def aws_id(service, start):
    return f"{service}_{from_iso(f'2026-{start}Z') // 1000}"


# For each sample: the format's name, and the period for which it lists every incident.
FEEDS = {
    "aws-current-events.json": ("AWS Health", None),
    "aws-former-data.json": ("AWS Health", ("01-13 07:20", "06-20 15:00")),
    "aws-history-events.json": ("AWS Health", ("08-01 13:00", "08-05 08:15")),
    "aws-service.rss": ("AWS Health", None),
    "better-stack-index.json": ("Better Stack", ("06-03 08:00", "06-20 12:00")),
    "google-feed.atom": ("Google Cloud", None),
    "google-incidents.json": ("Google Cloud", ("08-12 10:00", "09-18 07:25")),
    "incident-io-feed.atom": ("incident.io", None),
    "incident-io-feed.rss": ("incident.io", None),
    "incident-io-incidents.json": ("incident.io", ("05-04 18:00", "05-12 09:00")),
    "incident-io-page-data.json": ("incident.io", ("05-04 15:30", "05-12 10:00")),
    "instatus-history.atom": ("Instatus", ("07-02 20:00", "07-14 12:00")),
    "instatus-page-data.json": ("Instatus", ("07-02 20:00", "07-12 06:00")),
    "instatus-summary-calm.json": ("Instatus", None),
    "instatus-summary.json": ("Instatus", None),
    "statuspage-history.atom": ("Statuspage", ("01-01 08:20", "03-15 12:00")),
    "statuspage-history.rss": ("Statuspage", ("04-02 06:30", "04-15 10:25")),
    "statuspage-incidents.json": ("Statuspage", ("02-28 23:30", "03-20 12:00")),
    "statuspage-maintenances.json": ("Statuspage", None),
    "statuspage-summary.json": ("Statuspage", None),
}

# Every incident of a sample: id, start, end, impact, whether it is maintenance, and components.
# fmt: off
INCIDENTS = {
    "aws-current-events.json": [
        (f"{ARN}xx-west-2::event/WRITES", "08-09 17:00", None, "major", False, ["Nimbus Tables"]),
    ],
    "aws-former-data.json": [
        # It ends with the post that says so, or else with the last one.
        (aws_id("tables-xx-north-1", "01-13T07:20"), "01-13 07:20", "01-13 09:05", "major", False,
         ["Nimbus Tables"]),
        (aws_id("edge", "06-09T19:10"), "06-09 19:10", "06-09 20:00", "minor", False,
         ["Nimbus Edge"]),
        (aws_id("queues-xx-west-2", "06-20T15:00"), "06-20 15:00", None, "critical", False,
         ["Nimbus Queues"]),
    ],
    "aws-history-events.json": [
        # It ends with the first status 0, or else with the last post.
        (f"{ARN}xx-north-1::event/POWER", "08-05 06:00", "08-05 08:15", "critical", False,
         ["Nimbus Edge", "Nimbus Tables", "multipleservices"]),
        (f"{ARN}xx-west-2::event/DELAY", "08-01 13:00", "08-01 13:45", "minor", False, ["queues"]),
    ],
    "aws-service.rss": [
        (aws_id("tables-xx-north-1", "08-05T06:00"), "08-05 06:00", "08-05 08:15", "critical",
         False, ["tables"]),
        (aws_id("tables-xx-north-1", "08-09T17:00"), "08-09 17:00", None, "minor", False,
         ["tables"]),
    ],
    "better-stack-index.json": [
        # It has no `ends_at`, and ends when the second of its resources is resolved.
        ("21", "06-03 08:00", "06-03 09:30", "major", False, ["Backups", "Queries"]),
        ("22", "06-10 01:00", "06-10 03:00", "unrated", True, ["Backups"]),
        ("23", "06-20 11:00", None, "minor", False, ["Queries"]),
    ],
    "google-feed.atom": [
        ("Cu0Winter", "11-10 15:00", None, "unrated", False, []),
        ("Cu0Outage", "08-31 23:00", "09-01 01:30", "unrated", False, []),
    ],
    "google-incidents.json": [
        ("Cu0Open", "09-18 07:00", None, "major", False, ["Cumulus Jobs"]),
        ("Cu0Outage", "08-31 23:00", "09-01 01:30", "critical", False,
         ["Cumulus Jobs", "Cumulus Storage"]),
        ("Cu0Notice", "08-12 10:00", "08-12 10:20", "none", False, ["Cumulus Charts"]),
    ],
    "incident-io-feed.atom": [
        (ulid("E2"), "05-12 09:50", None, "critical", False, ["Chat"]),
        (ulid("E1"), "05-06 02:00", "05-06 02:00", "unrated", True, ["Batches"]),
    ],
    "incident-io-feed.rss": [
        (ulid("D2"), "05-12 09:40", None, "major", False, ["Batches (EU)", "Sign-in"]),
        (ulid("D1"), "05-04 15:30", "05-04 15:30", "unrated", False, ["Chat"]),
    ],
    "incident-io-incidents.json": [
        (ulid("A2"), "05-12 09:00", None, "minor", False, []),
        (ulid("A1"), "05-04 14:00", "05-04 15:30", "major", False, []),  # posted after its end
    ],
    "incident-io-page-data.json": [
        (ulid("B1"), "05-04 14:00", "05-04 15:30", "critical", False, ["Sign-in", "Sign-in"]),
        (ulid("B2"), "05-06 01:00", "05-06 02:00", "unrated", True, ["Batches"]),
        (ulid("B3"), "05-07 07:00", "05-07 07:05", "major", False, [ulid("C9")]),  # not listed
        (ulid("B5"), "05-12 09:00", None, "minor", False, ["Batches", "Sign-in"]),
        (ulid("B4"), "05-09 11:00", "05-09 11:00", "none", False, []),
    ],
    "instatus-history.atom": [
        ("pp0ledger", "07-08 01:00", ANY, "unrated", True, ["Reports"]),
        ("pp0payouts", "07-02 20:00", "07-02 20:35:40", "unrated", False,
         ["Card payments", "Payouts"]),
    ],
    "instatus-page-data.json": [
        # The outage listed under it was never closed.
        ("pp0payouts", "07-02 20:00", "07-02 20:35", "critical", False, ["ppc0payouts"]),
        ("pp0reports", "07-12 06:00", None, "minor", False, ["ppc0reports"]),
    ],
    "instatus-summary-calm.json": [],
    "instatus-summary.json": [
        ("pp0cards", "07-14 10:00", None, "major", False, []),
        ("pp0keys", "07-14 09:30", ANY, "unrated", True, []),
    ],
    "statuspage-history.atom": [
        ("fh0clocks", "03-08 09:30", "03-08 10:30", "unrated", False, []),  # from PST to PDT
        ("fh0racks", "02-04 06:00", "02-04 07:15", "unrated", True, []),
        ("fh0newyear", "01-01 07:40", "01-01 08:20", "unrated", False, []),
    ],
    "statuspage-history.rss": [
        ("tc0ahead", "04-28 02:00", "04-28 02:00", "unrated", True, []),
        ("tc0open", "04-15 10:00", None, "unrated", False, []),
        ("tc0twice", "04-07 14:00", "04-07 16:00", "unrated", False, []),
        ("tc0single", "04-02 06:30", "04-02 06:30", "unrated", False, []),
    ],
    "statuspage-incidents.json": [
        ("qp0open", "03-20 11:00", None, "minor", False, ["Webhooks"]),
        ("qp0backdated", "03-10 09:00", "03-10 10:45", "critical", False, ["Send API", "Webhooks"]),
        ("qp0retro", "03-05 14:00", "03-05 14:00", "none", False, []),  # resolved before it began
        ("qp0noend", "02-28 23:30", "03-01 00:10", "major", False, ["Send API"]),
    ],
    "statuspage-maintenances.json": [
        ("qp0planned", "03-25 02:00", "03-25 04:00", "maintenance", True, ["Webhooks"]),
        ("qp0done", "02-10 02:00", "02-10 03:00", "maintenance", True, ["Send API"]),
    ],
    "statuspage-summary.json": [
        ("qp0open", "03-20 11:00", None, "minor", False, ["Webhooks"]),
        ("qp0planned", "03-25 02:00", "03-25 04:00", "maintenance", True, ["Webhooks"]),
    ],
}

# The updates of one incident in a sample, oldest first.
UPDATES = {
    ("aws-former-data.json", aws_id("tables-xx-north-1", "01-13T07:20")): [
        ("01-13 07:20", "update", "Reads fail."),
        ("01-13 09:05", "update", "Reads work, so the issue is resolved."),
        ("01-15 17:00", "update", "A router was at fault."),
    ],
    ("aws-history-events.json", f"{ARN}xx-north-1::event/POWER"): [
        ("08-05 06:00", "update", "Some calls fail."),
        ("08-05 06:40", "update", "A hall has lost power."),
        ("08-05 08:15", "resolved", "Power is back."),
        ("08-05 12:00", "resolved", "A report will follow."),
    ],
    ("aws-service.rss", aws_id("tables-xx-north-1", "08-05T06:00")): [
        ("08-05 06:00", "update", "Some calls fail."),
        ("08-05 06:40", "update", "A hall has lost power."),
        ("08-05 08:15", "resolved", "Power is back."),
    ],
    ("better-stack-index.json", "21"): [
        ("06-03 08:10", ANY, "The primary is gone."),  # one resource down, and one degraded
        ("06-03 08:50", "degraded", "Queries work; backups lag."),
        ("06-03 09:30", "resolved", "Queries work, and so do backups."),
        ("06-04 10:00", "update", "A full disk was the cause."),
    ],
    ("google-feed.atom", "Cu0Outage"): [("09-10 16:00", "resolved", ANY)],
    ("google-incidents.json", "Cu0Outage"): [
        ("08-31 23:30", "service_outage", "Connections time out."),
        ("09-10 16:00", "available", "# Report From 16:00 US/Pacific a fibre was cut."),
    ],
    ("incident-io-feed.atom", ulid("E1")): [("05-06 02:00", "complete", "The new disks are in.")],
    ("incident-io-feed.rss", ulid("D2")): [
        ("05-12 09:40", "monitoring", "Most people get in now."),
    ],
    ("incident-io-incidents.json", ulid("A1")): [
        ("05-04 14:00", "identified", ""),
        ("05-04 15:30", "resolved", ""),
    ],
    ("instatus-history.atom", "pp0payouts"): [
        ("07-02 20:00", "investigating", "No payout leaves."),
        ("07-02 20:35:40", "resolved", "Money moves again."),
    ],
    ("instatus-summary.json", "pp0cards"): [
        ("07-14 10:15", "identified", "One bank does not answer."),
    ],
    ("statuspage-history.atom", "fh0clocks"): [
        ("03-08 09:30", "investigating", "Nothing leaves the queue."),
        ("03-08 09:50", "update", "Builders in Zürich are restarting. Please wait."),
        ("03-08 10:30", "resolved", "Builds & deploys run again."),
    ],
    ("statuspage-history.rss", "tc0open"): [
        ("04-15 10:00", "investigating", "Purges take minutes."),
        ("04-15 10:25", "monitoring", "Purges are catching up."),
    ],
    ("statuspage-incidents.json", "qp0backdated"): [
        ("03-10 09:00", "investigating", "Every send fails."),
        ("03-10 10:45", "resolved", "Letters go out again."),
        ("03-13 08:00", "postmortem", "A certificate had run out."),
    ],
}

FIELDS = [
    ("aws-former-data.json", aws_id("edge", "06-09T19:10"), "regions", ()),
    ("aws-history-events.json", f"{ARN}xx-north-1::event/POWER", "regions", ("xx-north-1",)),
    ("aws-history-events.json", f"{ARN}xx-north-1::event/POWER", "title", "Failed requests"),
    ("aws-service.rss", aws_id("tables-xx-north-1", "08-09T17:00"), "title", "Slow writes"),
    ("better-stack-index.json", "21", "posted", "06-03 08:10"),
    ("better-stack-index.json", "22", "announced", "06-05 12:00"),
    ("google-feed.atom", "Cu0Winter", "title", "Jobs start late"),
    ("google-incidents.json", "Cu0Notice", "posted", "08-13 09:00"),
    ("google-incidents.json", "Cu0Open", "regions", ("isle-east1", "isle-west1")),
    ("incident-io-feed.rss", ulid("D1"), "url",
     f"https://status.larkmodel.example/incidents/{ulid('D1')}"),
    ("incident-io-incidents.json", ulid("A1"), "posted", "05-04 18:00"),
    ("incident-io-page-data.json", ulid("B1"), "title", "Nobody can sign in"),
    ("instatus-page-data.json", "pp0payouts", "title", "Payouts stopped"),
    ("instatus-page-data.json", "pp0reports", "title", "Reports are slow"),
    ("statuspage-history.atom", "fh0clocks", "title", "Builds & deploys stall"),
    ("statuspage-history.atom", "fh0racks", "announced", "01-27 17:00"),
    ("statuspage-history.rss", "tc0ahead", "announced", "04-14 08:00"),
    ("statuspage-incidents.json", "qp0backdated", "posted", "03-10 09:20"),
    ("statuspage-incidents.json", "qp0noend", "revised_at", "03-09 07:00"),
    ("statuspage-maintenances.json", "qp0done", "announced", "02-02 10:00"),
]
# fmt: on


def short(at):
    return at and iso(at).removeprefix("2026-").removesuffix("Z").removesuffix(":00").replace(
        "T", " "
    )


@cache
def read(name):
    return formats.parse_feed((SAMPLES / name).read_bytes(), name)


def incident_in(name, id):
    [found] = [each for each in read(name).incidents if each.id == id]
    return found


@pytest.mark.parametrize("name", sorted({*FEEDS, *(path.name for path in SAMPLES.glob("[!.]*"))}))
def test_a_sample_gives_its_incidents_and_the_period_it_covers(name):
    feed = read(name)
    covered = feed.covers and (short(feed.covers.start), short(feed.covers.end))
    assert (feed.format, covered) == FEEDS[name]
    assert [
        (
            i.id,
            short(i.start),
            short(i.end),
            i.impact,
            i.maintenance,
            [c.name for c in i.components],
        )
        for i in feed.incidents
    ] == INCIDENTS[name]


@pytest.mark.parametrize(("name", "id"), UPDATES)
def test_updates_are_plain_text_in_order_of_time(name, id):
    updates = incident_in(name, id).updates
    assert [(short(each.at), each.status, each.text) for each in updates] == UPDATES[name, id]


@pytest.mark.parametrize(("name", "id", "field", "expected"), FIELDS)
def test_an_incident_keeps_what_else_its_format_tells(name, id, field, expected):
    value = getattr(incident_in(name, id), field)
    assert (short(value) if isinstance(value, int) else value) == expected


def test_every_reader_has_a_sample_in_which_it_finds_incidents(monkeypatch):
    unused = set()

    def watched(reader):
        name = f"{reader.__module__}.{reader.__name__}"
        unused.add(name)

        def watching(*arguments):
            feed = reader(*arguments)
            if feed and feed.incidents:
                unused.discard(name)
            return feed

        return watching

    for registry in [name for name in vars(formats) if name.endswith("_READERS")]:
        monkeypatch.setattr(formats, registry, tuple(map(watched, getattr(formats, registry))))
    assert unused, "the readers are no longer listed in tuples named *_READERS"
    for name in FEEDS:
        formats.parse_feed((SAMPLES / name).read_bytes(), name)
    assert not unused, "add a sample for each of these readers"

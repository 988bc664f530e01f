import gzip
import json

import pytest

from testbed.project import real_feed
from testbed.status_pages import atom, aws_event, import_feed, incident, statuspage
from vendorwatch.status.formats import MAX_FEED_BYTES, parse_feed
from vendorwatch.util.instants import iso

GOOGLE = "google-cloud/incidents-2025-09-30.json"
BOMB = '<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a0 "ha">{}]><rss>&a9;</rss>'.format(
    "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
)
FLAPPING = [(f"Jan 1, 00:{n:02} UTC", "Resolved" if n % 2 else "Identified") for n in range(50)]
SERVICES = {f"s{n}": 1 for n in range(500)}


def audited(project, name):
    project.set_clock("2026-12-01T00:00:00Z")
    project.json("status", "import", real_feed(name), "--vendor", "acme")
    audit = project.json("audit", "acme", "--from", "2019-01-01")
    minutes = [round(each, 1) for each in audit["incident_minutes"].values() if each]
    return audit["incidents"], audit["maintenances"], minutes


@pytest.mark.parametrize(
    ("name", "incidents", "maintenances", "minutes"),
    [
        ("statuspage-json/github-incidents-2026-08.json", 50, 0, [101.0, 3237.9, 2575.9]),
        ("statuspage-json/github-summary-2026-08.json", 0, 0, []),
        ("statuspage-json/anthropic-scheduled-maintenances-2026-09.json", 0, 2, []),
        ("statuspage-json/cloudflare-summary-2025-11-18.json", 2, 54, []),
        ("statuspage-feed/github-history-2026-08-22.atom", 25, 0, [316, 2976]),
        ("statuspage-feed/digitalocean-history-2020-01.rss", 20, 5, [1170, 9434, 993]),
        ("statuspage-feed/atlassian-statuspage-history-2020-01.atom", 21, 4, [422, 85, 233]),
        ("incident-io/openai-incidents-2025-11.json", 25, 0, [2821.7, 6592.3]),
        ("incident-io/openai-feed-2025-10-20.rss", 3, 0, []),
        ("better-stack/betterstack-index-2026-11.json", 4, 1, [4887.0, 39.4, 8.0]),
        ("instatus/instatus-test-page-summary.json", 2, 1, []),
        ("instatus/mastodon-social-page-data-2026-03.json", 2, 0, [26.7]),
        (GOOGLE, 62, 0, [14615.4, 19782.8, 10966.9, 7003.0, 4263.6, 478.4, 522.0, 447.0, 125.0]),
        ("aws-health/historyevents-2025-10-20-excerpt.json", 1, 0, [942.0]),
        ("aws-health/athena-us-west-2-2025-06.rss", 1, 0, []),
    ],
)
def test_real_feeds_give_the_known_figures(project, name, incidents, maintenances, minutes):
    assert audited(project, name) == (incidents, maintenances, minutes)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("aws-health/data-2022-06.json", 86),
        ("google-cloud/incidents-2026-08-20.json", 5),
        ("incident-io/openai-component-impacts-2026-03.json", 69),
    ],
)
def test_other_real_feeds_are_read_whole(name, count):
    incidents = parse_feed(real_feed(name).read_bytes(), name).incidents
    assert len({each.id for each in incidents if each.end}) == count


@pytest.mark.parametrize(
    ("name", "component", "minutes"),
    [
        (GOOGLE, "Google Kubernetes Engine", [481.0, 202.1, 382.0, 522.0, 125.0]),
        (
            "statuspage-json/github-incidents-2023-h1.json",
            "Actions",
            [954.1, 334.1, 659.9, 557.2, 1698.5, 657.4],
        ),
    ],
)
def test_components_narrow_the_audit(project, name, component, minutes):
    project.vendor["status_page"] = {"components": component}
    assert audited(project, name)[2] == minutes


@pytest.mark.parametrize(("region", "count"), [("us-east-1", 1), ("eu-west-1", 0)])
def test_an_aws_event_counts_for_the_services_and_regions_it_hit(project, region, count):
    project.vendor["status_page"] = {"components": "dynamodb", "regions": region}
    assert audited(project, "aws-health/historyevents-2025-10-20-excerpt.json")[0] == count


def times(text):
    [only] = parse_feed(text.encode() if isinstance(text, str) else text, "feed").incidents
    return iso(only.start), only.end and iso(only.end)


@pytest.mark.parametrize(
    ("published", "resolved", "opened"),
    [
        ("2026-01-01T00:10:00Z", "Jan  1, 00:10 UTC", "Dec 31, 23:50 UTC"),
        ("2026-01-01T08:10:00+08:00", "Jan  1, 08:10 CST", "Jan  1, 07:50 CST"),
        ("2025-12-31T18:10:00-06:00", "Dec 31, 18:10 CST", "Dec 31, 17:50 CST"),
        ("2025-12-31T23:50:00Z", "Jan 1, 05:40:00 GMT+5:30", "Dec 31, 20:50 -03"),
    ],
)
def test_a_stamp_takes_its_year_and_zone_from_its_entry(published, resolved, opened):
    feed = atom("a", published, (resolved, "Resolved"), (opened, "Investigating"))
    assert times(feed) == ("2025-12-31T23:50:00Z", "2026-01-01T00:10:00Z")


def test_maintenance_in_a_feed_is_the_time_worked_and_keeps_its_notice():
    log = [("Jun 9, 03:00 UTC", "Completed"), ("Jun 9, 02:00 UTC", "In progress")]
    feed = atom("a", "2026-06-09T03:00:00Z", *log, ("Jun 1, 12:00 UTC", "Scheduled"))
    assert times(feed) == ("2026-06-09T02:00:00Z", "2026-06-09T03:00:00Z")
    assert iso(parse_feed(feed.encode(), "").incidents[0].announced) == "2026-06-01T12:00:00Z"


def test_aws_posts_run_past_midnight_and_may_be_gzipped():
    posts = "<span>11:30 PM PDT</span> Errors.<span> 1:00 AM PDT</span> The issue is resolved."
    event = {"summary": "[RESOLVED] Errors", "date": "1780381800", "description": posts}
    saved = gzip.compress(json.dumps({"archive": [event]}).encode("utf-16"))
    assert times(saved) == ("2026-06-02T06:30:00Z", "2026-06-02T08:00:00Z")


def test_aws_items_join_into_one_event():
    items = "".join(
        f"<item><title>{title}</title><pubDate>Tue, 02 Jun 2026 {at}:00 PDT</pubDate>"
        f"<guid>https://s.example/#ec2-us-east-1_{n}</guid></item>"
        for n, (title, at) in enumerate([("[RESOLVED] Slow", "02:00"), ("Slow", "01:00")])
    )
    feed = f"<rss><channel><generator>AWS Service Health</generator>{items}</channel></rss>"
    assert times(feed) == ("2026-06-02T08:00:00Z", "2026-06-02T09:00:00Z")


def test_googles_atom_gives_its_times_in_california():
    said = "Incident began at 2026-06-02 01:00 and ended at 2026-06-02 02:00 (times: US/Pacific)"
    feed = (
        "<feed><entry><id>tag:status.cloud.google.com,2026:a</id><title>Slow</title>"
        f"<updated>2026-06-03T00:00:00Z</updated><summary>{said}</summary></entry></feed>"
    )
    assert times(feed) == ("2026-06-02T08:00:00Z", "2026-06-02T09:00:00Z")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BOMB, "declares XML entities"),
        (atom("a", "2026-01-01T00:10:00Z")[:-20], "not XML, or cut off"),
        (atom("a", "2026-01-01T00:10:00Z", ("Jan 1, 08:10 XYZ", "Resolved")), "which zone 'XYZ'"),
        (atom("a", "2026-01-01T00:10:00Z"), "not a Statuspage feed, nor"),
        (statuspage(incident("a", "2026-06-01T00:00Z", None))[:-30], "is it cut off?"),
        (statuspage(incident("a", "0001-06-01T00:00Z", None)), "the year 1 cannot be right"),
        ("<!DOCTYPE html><h1>502 Bad Gateway</h1>", "a web page"),
        ("[" * 100_000, "nested too deeply"),
        ('{"incidents":' * 100_000 + "0" + "}" * 100_000, "nested too deeply"),
        ("<feed>" + "<a>" * 100_000 + "</a>" * 100_000 + "</feed>", "XML is nested too deeply"),
        ("<feed>" + "<a/>" * 200_000 + "</feed>", "limit of 200,000 elements"),
        (atom("a", "2026-01-01T01:00Z", *FLAPPING), "reopened over 20 times"),
        (aws_event([("2026-01-01T01:00Z", 1)] * 500, **SERVICES), "limit of 200,000 states"),
        ("", "empty"),
        (" " * (MAX_FEED_BYTES + 1), "larger than the limit of 20 MB"),
        (gzip.compress(b" " * (MAX_FEED_BYTES + 1), 1), "unpacks to more than the limit"),
    ],
    ids=lambda value: value if 0 < len(value) < 40 else "",
)
def test_a_bad_feed_stores_nothing(project, content, message):
    path = project.write("feed", content)
    assert message in project.refusal("status", "import", path, "--vendor", "acme")
    assert project.json("status", "list", "acme") == []


def test_an_unrated_incident_is_unknown_time_until_it_is_told_to_count(project):
    project.contract["evidence"] = ["status_page"]
    log = [("Jun 1, 01:00 UTC", "Resolved"), ("Jun 1, 00:00 UTC", "Investigating")]
    around = [incident(at, f"2026-{at}T00:00Z", f"2026-{at}T00:00Z") for at in ("05-01", "07-09")]
    import_feed(project, statuspage(*around))
    import_feed(project, atom("a", "2026-06-01T01:00:00Z", *log))
    statement = project.statement("2026-06")
    assert (statement["downtime_seconds"], statement["unknown_seconds"]) == (0, 3600)
    project.vendor["status_page"] = {"impacts": ["major", "unrated"]}
    assert project.statement("2026-06")["downtime_seconds"] == 3600

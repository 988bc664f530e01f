"""What an import records of how it was read, on which a claim's leaving unattended depends."""

import json

import pytest

A, B, C = (f"2026-06-13T08:0{minute}:00Z" for minute in range(3))
CHECKS = f"time,status\n{A},up\n{B},down\n"
OUTAGES = f"start,end\n{A},{B}\n{B},{C}\n"


def with_column(text, title, *values):
    rows = zip(text.splitlines(), (title, *values), strict=True)
    return "".join(f"{line},{value}\n" for line, value in rows)


def saved_reply(**labels):
    series = {"metric": labels, "values": [[1781337600, "1"], [1781337660, "0"]]}
    return json.dumps({"data": {"resultType": "matrix", "result": [series]}})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CHECKS, ()),
        (OUTAGES, ()),
        (f"# api\n{CHECKS}# end of export\n", ()),
        (with_column(OUTAGES, "cause", "Zeitüberschreitung", "DNS"), ()),
        (with_column(OUTAGES, "status", "Resolved", "down"), ()),
        (with_column(CHECKS, "host", "api", "API"), ()),
        (with_column(CHECKS, "muted", "", ""), ()),
        (with_column(OUTAGES, "team", "sre", "web"), ("--where", "team=sre")),
        (with_column(OUTAGES, "host", "api", "web"), ("--monitor", "api")),
        (f"time,success\n{A},true\n{B},false\n", ()),
        (CHECKS.replace("down", "weg"), ("--means", "weg=down")),
        (f"time,requests,errors\n{A},5,1\n{B},5,0\n", ()),
        (saved_reply(job="acme"), ()),
    ],
)
def test_nothing_is_guessed_in_a_plain_file_or_a_named_format(project, text, options):
    report = project.import_text(text, *options)
    assert (report["guesses"], report["claim_waits"]) == ([], None)
    [listed] = project.json("imports", "list")
    assert (listed["guesses"], listed["reading"]) == ([], report["reading"])


@pytest.mark.parametrize(
    ("text", "options", "guess"),
    [
        (f"time,up\n{A},1\n{B},0\n", (), "the numbers in the column 'up' were taken for states"),
        (f"time,status\n{A},200\n{B},503\n", (), "the numbers in"),
        (f"time,status\n{A},1\n{B},0\n", ("--means=0=up", "--means=1=down"), "the numbers in"),
        (f"time,status\n{A},true\n{B},false\n", (), "was taken for up"),
        (with_column(CHECKS, "muted", "", "yes"), (), "the column 'muted' was left unread"),
        (with_column(OUTAGES, "planned", "yes", "yes"), (), "'planned' was left unread"),
        (with_column(CHECKS, "", "a", "b"), (), "'number 3' was left unread"),
        (with_column(CHECKS, "host", "api", ""), (), "'host' was left unread"),
        (with_column(CHECKS, "host", "a", "b"), ("--column=monitor=",), "'host' was left unread"),
        (with_column(OUTAGES, "status", "up", "down"), ("--column=status=",), "left unread"),
        (with_column(OUTAGES, "type", "Outage", "Drill"), (), "'Drill' in the column 'type'"),
        (with_column(OUTAGES, "cause", "DNS", "Planned work"), (), "cause is 'Planned work'"),
        (f"{CHECKS}# web\n{C},up\n", (), "under separate headings"),
        (f"{CHECKS}time,status\n{C},up\n", (), "under separate headings"),
        (with_column(CHECKS, "latency", "5", "7"), (), "some of the column 'latency'"),
        ("Date,Start,End\n2026-06-13,23:40,00:20\n", ("--timezone=UTC",), "the next day"),
        (f"time,requests,successes\n{A},5,1\n{B},5,5\n", (), "did not succeed"),
        (with_column(OUTAGES, "cause", "Café", "").encode("cp1252"), (), "the encoding"),
    ],
)
def test_a_guess_is_recorded(project, text, options, guess):
    [found] = project.import_text(text, *options)["guesses"]
    assert guess in found
    assert project.json("imports", "list")[0]["guesses"] == [found]


def test_a_key_that_comes_late_in_json_is_unread_too(project):
    records = [{"time": 1781337600 + 60 * n, "status": "down"} for n in range(2001)]
    assert project.import_text(json.dumps(records), "--dry-run")["guesses"] == []
    records[-1]["muted"] = True
    assert "later records" in project.import_text(json.dumps(records), "--dry-run")["guesses"][0]


def test_the_import_says_that_a_claim_will_wait(project):
    path = project.write("f.csv", with_column(CHECKS, "muted", "", "yes"))
    shown = project.call("import", path, "--vendor", "acme", "--series", "api").out
    assert "In reading it, the column 'muted' was left unread. A claim on these rows waits" in shown
    assert "lists api under `trust`" in shown


def test_the_reading_changes_with_the_meaning_and_not_with_the_month(project):
    def reading(text, *options):
        return project.import_text(text, *options, "--dry-run")["reading"]

    def export(month, host="api", muted="no"):
        text = f"time,status,host,muted\n{A},0,{host},no\n{B},1,{host},{muted}\n"
        return text.replace("-06-", month)

    means = "--means=0=up", "--means=1=down"
    usual = reading(export("-06-"), *means)
    assert usual == reading(export("-05-").replace(",", ";"), *reversed(means))
    others = {
        reading(export("-06-"), "--means=0=down", "--means=1=up"),
        reading(export("-06-", host="printer"), *means),
        reading(export("-06-", muted="yes"), *means),
        reading(export("-06-"), *means, "--every=5m"),
        reading(export("-06-"), *means, "--timezone=Asia/Tokyo"),
        reading(export("-06-").replace("status", "state"), *means),
    }
    assert len(others - {usual}) == 6
    assert reading(saved_reply(job="a")) != reading(saved_reply(job="b"))


def test_a_column_that_is_the_same_in_every_row_is_part_of_the_reading(project):
    def reading(title, value):
        text = with_column(OUTAGES, title, value, value)
        return project.import_text(text, "--dry-run")["reading"]

    assert reading("planned", "yes") != reading("planned", "no")
    assert reading("incident", "INC-7") == reading("incident", "INC-8")


def test_an_address_is_kept_out_of_the_reading(project):
    address = "https://api.example/?k=hunter2"
    text = with_column(CHECKS, "url", address, address)
    assert "hunter2" not in project.import_text(text, "--monitor", address)["reading"]

"""Imports that could claim downtime or uptime which the file does not show, or cancel some."""

from datetime import date, time

import pytest
from openpyxl import Workbook

HOUR, TEN_MINUTES = "2026-06-13T08:00Z,2026-06-13T09:00Z", "2026-06-13T09:00Z,2026-06-13T09:10Z"
COMPLETE = ("--complete-for", "2026-06")


def refusal(project, text):
    return project.refusal(
        "import", project.write("f", text), "--vendor", "acme", "--series", "api"
    )


@pytest.mark.parametrize("dry_run", [(), ("--dry-run",)])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("start,end\n", COMPLETE),
        ("time,status\n" + "".join(f"2026-06-13T08:0{n}Z,up\n" for n in range(8)), ()),
    ],
)
def test_an_import_warns_of_the_probes_downtime_that_it_cancels(project, text, options, dry_run):
    project.observe("2026-06-13T08:00:00Z", "..xxx...")
    warnings = project.import_text(text, *options, *dry_run)["warnings"]
    assert "series of its own" in warnings[0]
    assert warnings[1:] == [
        "This import cancels 3 min of downtime that the probe saw, "
        "the first at 2026-06-13 08:02:00 UTC."
    ]
    assert project.statement("2026-06")["downtime_seconds"] == (180 if dry_run else 0)


def test_an_import_warns_of_its_own_downtime_that_the_probe_cancels(project):
    project.observe("2026-06-13T09:00:00Z", "....")
    warnings = project.import_text(f"start,end\n{TEN_MINUTES}\n")["warnings"]
    assert warnings[1].startswith("The probe cancels 4 min of downtime")
    assert project.statement("2026-06")["downtime_seconds"] == 360


def test_a_series_of_its_own_disputes_nothing(project):
    project.contract["evidence"] = ["api", "theirs"]
    project.observe("2026-06-13T08:00:00Z", "..xxx...")
    assert project.import_text("start,end\n", *COMPLETE, series="theirs")["warnings"] == []
    assert project.statement("2026-06")["downtime_seconds"] == 180


@pytest.mark.parametrize(
    ("title", "other", "outage", "unknown"),
    [
        ("Event", "Up", "Down", 0),
        ("up", "true", "false", 0),
        ("Type", "Maintenance", "Unplanned", 3600),
        ("Category", "Planned", "Unknown", 3600),
        ("Status", "Scheduled maintenance", "Resolved", 3600),
        ("Status", "False positive", "Closed", 3600),
        ("Status", "paused", "down", 3600),
    ],
)
def test_a_row_that_is_no_outage_is_no_downtime(project, title, other, outage, unknown):
    text = f"start,end,{title}\n{HOUR},{other}\n{TEN_MINUTES},{outage}\n"
    assert repr(title) in project.import_text(text, *COMPLETE)["warnings"][0]
    statement = project.statement("2026-06")
    assert (statement["downtime_seconds"], statement["unknown_seconds"]) == (600, unknown)


def test_a_log_without_recoveries_is_not_one_long_outage(project):
    downs = "time,event\n2026-06-01T08:00Z,Down\n2026-06-10T08:00Z,Down\n2026-06-10T08:05Z,Down\n"
    assert "none says when it ended" in refusal(project, downs)
    report = project.import_text(downs + "2026-06-10T08:10Z,Up\n")
    assert report["totals"]["seconds_down"] == 600
    assert "no recovery from 1 outage" in report["warnings"][-1]


def test_outages_with_a_status_are_not_taken_for_checks(project):
    text = "Started,Status,Duration\n2026-06-13T08:00Z,Down,45m\n2026-06-15T08:00Z,Down,2h\n"
    assert "--shape outages" in refusal(project, text)
    assert project.import_text(text, "--shape", "outages")["totals"]["seconds_down"] == 9900


def test_monitors_known_only_by_id_are_not_mixed(project):
    text = "monitor_id,time,up\n1,2026-06-13T08:00Z,1\n2,2026-06-13T08:01Z,0\n"
    assert "--monitor" in refusal(project, text)


@pytest.mark.parametrize(
    ("zone", "utc"), [("UTC+2", "06:00"), ("GMT-03:30", "11:30"), ("Europe/London", "07:00")]
)
def test_a_title_gives_the_zone(project, zone, utc):
    text = f"Time ({zone}),status\n2026-06-13 08:00,up\n2026-06-13 08:01,up\n"
    assert project.import_text(text, "--timezone", "UTC")["start"] == f"2026-06-13T{utc}:00Z"


def test_a_list_of_several_vendors_outages_is_refused(project):
    text = f"start,end,provider\n{HOUR},acme\n{TEN_MINUTES},other\n"
    assert "choose one with --monitor" in refusal(project, text)
    assert project.import_text(text, "--monitor", "acme")["totals"]["seconds_down"] == 3600


def test_an_outage_that_is_not_over_is_refused_with_advice(project):
    text = f"start,end\n{HOUR}\n2026-06-14T08:00Z,Ongoing\n"
    assert "line 3: the end is 'Ongoing'; if the outage is not over" in refusal(project, text)


@pytest.mark.parametrize(
    ("rows", "seconds_down"),
    [
        (["00Z,down", "00Z,up", "50Z,down", "52Z,up"], 120),
        (["00Z,up", "00Z,down", "50Z,down", "52Z,up"], 120),
        (["00Z,down", "00Z,up", "20Z,down", "20Z,up", "50Z,down", "52Z,up"], 120),
        (["00Z,down", "20Z,up", "20Z,down", "40Z,down", "40Z,up", "52Z,up"], 3120),
        (["50Z,down", "55Z,up", "00Z,down", "00Z,up", "40Z,up"], 300),
        (["50Z,up", "10Z,down", "10Z,up", "00Z,up"], 0),
        (["00Z,down", "30Z,up", "30Z,down", "52Z,up"], 3120),
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_changes_in_one_minute_read_the_same_in_either_order(project, rows, order, seconds_down):
    log = "time,event\n" + "".join(f"2026-06-10T10:{row}\n" for row in order(rows))
    assert project.import_text(log)["totals"]["seconds_down"] == seconds_down


@pytest.mark.parametrize(
    ("corrected", "options", "denied"),
    [
        ("2026-06-13T08:00Z,2026-06-13T08:05Z", (), "55 min"),
        ("2026-06-13T08:50Z,2026-06-13T09:00Z", COMPLETE, "50 min"),
        ("", COMPLETE, "1 h"),
        (HOUR, COMPLETE, None),
        ("2026-06-13T08:00Z,2026-06-13T10:00Z", (), None),
        (TEN_MINUTES, (), None),
    ],
)
def test_a_corrected_list_warns_that_the_first_still_counts(project, corrected, options, denied):
    project.import_text(f"start,end\n{HOUR}\n")
    warnings = project.import_text(f"start,end\n{corrected}\n", *options)["warnings"]
    told = [each.partition(" of downtime")[0] for each in warnings]
    assert told == ([f"An earlier import has {denied}"] if denied else [])


def test_a_corrected_reply_warns_that_the_first_still_counts(project):
    ticket = "id,opened,severity,first_reply\nT-7,2026-06-13T10:00Z,P1,2026-06-13T{}Z\n"
    assert project.import_text(ticket.format("19:00"))["warnings"] == []
    assert project.import_text(ticket.format("19:00"))["warnings"] == []
    [warning] = project.import_text(ticket.format("10:10"))["warnings"]
    assert "a later reply to 1 ticket, such as T-7" in warning


def test_evidence_needs_an_author(project):
    span = "--from", "2026-06-10T08:00Z", "--to", "2026-06-10T08:10Z", "--reason", "ours"
    project.import_text(f"start,end\n{HOUR}\n")
    assert "--by" in project.refusal("annotate", "acme", "api", *span, "--as", "ok", "--by", " ")


def test_a_tie_that_its_neighbours_do_not_settle_is_unknown(project):
    rows = ["00Z,down", "10Z,up", "10Z,down", "30Z,down", "50Z,up"]
    report = project.import_text("time,event\n" + "".join(f"2026-06-10T10:{r}\n" for r in rows))
    assert report["totals"]["seconds_down"] == 1800
    assert "does not show which came last" in report["warnings"][0]


@pytest.mark.parametrize(
    "kind", ["Routine maintenance", "Partially degraded", "Degradation", "Operational", "Cancelled"]
)
def test_other_words_for_no_outage(project, kind):
    report = project.import_text(f"start,end,type\n{HOUR},{kind}\n{TEN_MINUTES},Outage\n")
    assert report["totals"]["seconds_down"] == 600


def test_a_second_column_of_kinds_is_not_passed_over(project):
    text = f"start,end,category,type\n{TEN_MINUTES},API,Outage\n{HOUR},API,Maintenance\n"
    assert "line 3: the column 'type' says 'Maintenance'" in refusal(project, text)
    assert project.import_text(text, "--column", "kind=type")["totals"]["seconds_down"] == 600


def test_a_row_that_looks_like_a_comment_is_not_dropped(project):
    assert "line 2: a whole row that starts" in refusal(project, f"id,start,end\n# 1,{HOUR}\n")
    report = project.import_text(f"start,end\n# {HOUR}\n# checked 2026-07-01\n{TEN_MINUTES}\n")
    assert report["totals"]["seconds_down"] == 600


CHECK = '{{"time":"2026-06-13T08:0{}Z","status":"error","errorType":"timeout"}}'
CHECKS = [CHECK.format(minute) for minute in range(3)]


@pytest.mark.parametrize(
    "text",
    ["\n".join(CHECKS), f"[{','.join(CHECKS)}]", f'{{"stat":"ok","checks":[{",".join(CHECKS)}]}}'],
)
def test_a_key_in_common_does_not_make_a_file_a_monitors_export(project, text):
    assert project.import_text(text)["rows"] == 3


def test_a_workbooks_dates_are_not_taken_for_midnight(project):
    def saved(*rows):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(project.folder / "f.xlsx")
        return "import", "f.xlsx", "--vendor", "acme", "--series", "api", "--timezone", "UTC"

    split = ["Start date", "Start hour", "End date", "End hour"]
    command = saved(split, [date(2026, 6, 10), time(23, 50), date(2026, 6, 11), time(0, 10)])
    assert project.json(*command)["totals"]["seconds_down"] == 1200
    command = saved(["Date", "Time", "Duration (min)"], [date(2026, 6, 12), time(8, 0), 5])
    assert "'Date' has dates with no time of day" in project.refusal(*command)
    assert project.json(*command, "--column", "start=Time")["start"].startswith("2026-06-12T08:00")

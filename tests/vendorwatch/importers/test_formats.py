import io
import json
import os
import pty
from contextlib import suppress
from datetime import datetime

import pytest
from openpyxl import Workbook

from vendorwatch.importers.tables.cells import number_of
from vendorwatch.util.instants import iso
from vendorwatch.util.time_parsing import TimeReader

TIMES = [f"2026-06-13T00:0{minute}:00Z" for minute in range(3)]
ROWS = [{"time": at, "status": s} for at, s in zip(TIMES, ["up", "down", "up"], strict=True)]
CLEAN = "time,status\n" + "".join(f"{row['time']},{row['status']}\n" for row in ROWS)
EXPECTED = list(zip(TIMES, ["ok", "failed", "ok"], strict=True))
IMPORT = "--vendor", "acme", "--series", "api"


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


SHEET = [
    ["June"],
    [None, "Time (UTC)", "OK"],
    *([None, datetime.fromisoformat(at[:-1]), outcome == "ok"] for at, outcome in EXPECTED),
    [None, "Total", 2],
]
TWO_MONITORS = "monitor," + CLEAN.replace("\n2", "\napi,2") + f"web,{TIMES[0]},down\n"


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        (json.dumps(ROWS), ()),
        (json.dumps({"tags": [{"a": 1}], "data": {"checks": ROWS}}, indent=1).encode("utf-16"), ()),
        (json.dumps([row | {"latency_ms": float("nan")} for row in ROWS]), ()),
        ("\n\n".join(map(json.dumps, ROWS)), ()),
        (
            "\n".join(json.dumps({"ts": r["time"], "r": r}) for r in ROWS),
            ("--column=status=r.status",),
        ),
        (workbook(Notes=[["Read me"]], Data=SHEET), ()),
        (workbook(May=SHEET[:2], June=SHEET), ("--sheet", "june")),
        (CLEAN.replace("status", "status,http_status").replace("p\n", "p,200\n"), ()),
        (CLEAN.replace("\n", "\n(UTC),-\n", 1).replace("up", "1E+00"), ("--means=1=up",)),
        (
            CLEAN.replace("status", "Zustand").replace("down", "weg"),
            ("--column=status=zustand", "--means=weg=down"),
        ),
        (TWO_MONITORS, ("--monitor", "API")),
        (TWO_MONITORS, ("--where", "monitor=api")),
    ],
    ids=lambda _: "",
)
def test_each_format_reads_alike(project, saved, options):
    project.import_text(saved, *options)
    stored = project.json("observations", "acme", "api")
    assert [(each["at"], each["outcome"]) for each in stored] == EXPECTED


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (json.dumps(ROWS)[:-9], "cut off"),
        (json.dumps(ROWS)[:-1], "line 1: not JSON"),
        (workbook(Data=SHEET)[:-100], "cut off"),
        (workbook(May=SHEET, June=SHEET), "choose one with --sheet"),
        (CLEAN.replace("down", '"down'), "line 3: a quote is never closed"),
        ("start,end\n2026-06-13T08:00Z,2026-06-13T09:3", "line 2"),
        (TWO_MONITORS, "names both 'api' and 'web'"),
        (CLEAN.replace("status", "status,state"), "--column status=TITLE"),
        ("time,status\n1.78134E+09,up\n", "has lost digits"),
        (f"time,requests,errors\n{TIMES[0]},5,6\n", "6 errors cannot be among 5"),
        (f"start,duration\n{TIMES[0]},5\n", "--unit"),
        ("time,status,ms\n" + f"{TIMES[0]},up,1\n" * 5 + f"{TIMES[1]},up", "line 7: the last line"),
        ("", "empty"),
    ],
    ids=lambda _: "",
)
def test_what_is_broken_or_ambiguous_is_refused(project, saved, message):
    assert message in project.refusal("import", project.write("file", saved), *IMPORT)
    assert project.json("imports", "list") == []


@pytest.mark.parametrize(
    "text",
    [
        "Sat Jun 13 2026 10:07:09 GMT+0200 (Central European Summer Time)",
        "2026-06-13 10:07:09 +0200 CEST",
        "13/Jun/2026:08:07:09 +0000",
        "Sat 13.06.2026 10:07:09 CEST",
        "6/13/2026 1:07:09\u202fAM PDT",
        "1.781338029E+09",
        "2026-06-13 10:07:09 Europe/Berlin",
        "2026-06-13T10:07:09+02:00[Europe/Berlin]",
    ],
)
def test_times_as_programs_write_them(text):
    assert iso(TimeReader().read(text)) == "2026-06-13T08:07:09Z"


def test_numbers_are_read_by_the_files_habit_or_asked_about():
    assert {number_of(each) for each in ("1,234.5", "1.234,5", "1\xa0234,5", "1.2345E+3")} == {
        1234.5
    }
    assert number_of("1.234", ";", whole=True) == number_of("1,234", ",") == 1234
    with pytest.raises(ValueError, match="decimal mark or a thousands mark"):
        number_of("1,234", ";")


@pytest.mark.parametrize(
    "text",
    [
        "Start,Duration (min)\n2026-06-13T08:00Z,90\n",
        "Start,Duration\n2026-06-13T08:00Z,1:30:00\nTotal,1:30:00\n\x1a",
        "Start date,Start time (UTC),End date,End time (UTC)\n13/06/2026,23:00,14/06/2026,00:30\n",
        "Status,From,To\nup,2026-06-13T00:00Z,2026-06-13T08:00Z\ndown,2026-06-13T08:00Z,2026-06-13T09:30Z\n",
        "Event,Date-Time,Duration (in mins.)\nUp,2026-06-13T09:30Z,5\nDown,2026-06-13T08:00Z,89\n",
    ],
)
def test_outages_in_other_layouts(project, text):
    project.import_text(text)
    assert project.statement("2026-06")["downtime_seconds"] == 90 * 60


def test_a_dry_run_shows_how_the_file_was_understood_and_stores_nothing(project):
    path = project.write("file.csv", CLEAN.replace("time", "Checked at"))
    shown = project.call("import", path, *IMPORT, "--dry-run").out
    for expected in ("Checked at", f"{TIMES[1]}   failed", "3 new", "Nothing was stored"):
        assert expected in shown
    assert project.json("observations", "acme", "api") == project.json("imports", "list") == []


def test_a_terminal_gets_a_progress_bar(project):
    project.save()
    ours, theirs = pty.openpty()
    path, terminal = project.write("file.csv", CLEAN), os.environ | {"TERM": "xterm"}
    with project.start("import", path, *IMPORT, stderr=theirs, env=terminal):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Storing" in shown

"""Rows keep the vendor's name under which they were stored, and an import looks under each."""

import pytest

A, B, C = (f"2026-06-13T08:0{minute}:00Z" for minute in range(3))
CHECKS, COUNTS = f"time,status\n{A},up\n{B},down\n", f"time,requests,errors\n{A},5,1\n{B},5,0\n"
OUTAGES = f"start,end\n{A},{B}\n"


def renamed(project, text):
    """The arguments that import the text once `acme` is called `apex`."""
    project.config["vendors"] = {"apex": project.vendor | {"was": "acme"}}
    return "import", project.write("again.csv", text), "--vendor", "apex", "--series", "api"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CHECKS, ()),
        (COUNTS, ()),
        (OUTAGES, ("--complete-for", "2026-06")),
        (f"id,opened,severity,first reply\n7,{A},high,{B}\n8,{B},low,\n", ()),
    ],
)
def test_importing_again_after_a_rename_adds_nothing(project, text, options):
    project.import_text(text, *options)
    assert project.json(*renamed(project, text), *options)["added"] == 0


def test_what_is_new_after_a_rename_is_added(project):
    project.import_text(CHECKS)
    assert project.json(*renamed(project, f"{CHECKS}{C},up\n"))["added"] == 1


@pytest.mark.parametrize(
    ("text", "changed"),
    [(CHECKS, CHECKS.replace("up", "down")), (COUNTS, COUNTS.replace("5,0", "5,5"))],
)
def test_a_rename_hides_no_contradiction(project, text, changed):
    project.import_text(text)
    assert "imports withdraw" in project.refusal(*renamed(project, changed))


def test_a_withdrawal_names_the_repeat_under_the_new_name(project):
    project.import_text(OUTAGES)
    again = renamed(project, f"{OUTAGES}{B},{C}\n")
    project.json(*again)
    result = project.call("imports", "withdraw", 1, "--reason", "wrong zone")
    assert "again.csv" in result.out + result.err
    assert project.json(*again)["added"] == 1

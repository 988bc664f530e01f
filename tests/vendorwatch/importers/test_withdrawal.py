import lzma

import pytest

from vendorwatch.archive.sealing import seal
from vendorwatch.evidence.archive_stores import store_of
from vendorwatch.evidence.request_counts import request_counts_over
from vendorwatch.evidence.tickets import tickets_over
from vendorwatch.sla.spans import Span


def checks(status, minutes=range(60)):
    return "time,status\n" + "".join(f"2026-06-13T08:{m:02}:00Z,{status}\n" for m in minutes)


def withdraw(project, number):
    return project.json("imports", "withdraw", number, "--reason", "wrong zone", "--by", "Sam")


@pytest.mark.usefixtures("either_database")
def test_a_withdrawn_import_leaves_the_statement_and_its_correction_can_follow(project):
    project.set_clock("2026-07-02T00:00:00Z")
    number = project.import_text(checks("down"))["id"]
    assert project.json("claims", "prepare")[0]["state"] == "draft"
    withdraw(project, number)
    assert project.statement("2026-06")["achieved_percent"] is None
    project.json("claims", "prepare")
    assert project.claim()["state"] == "withdrawn"
    assert project.import_text(checks("up"))["added"] == 60
    assert project.statement("2026-06")["downtime_seconds"] == 0
    first, second = project.json("imports", "list")
    assert (first["withdrawn"]["author"], second["withdrawn"]) == ("Sam", None)
    assert "was withdrawn at" in project.refusal("imports", "withdraw", number, "--reason", "x")


@pytest.mark.usefixtures("either_database")
def test_every_shape_can_be_withdrawn_and_is_still_sealed(project):
    files = [
        checks("down", range(2)),
        "start,end\n2026-06-14T08:00Z,2026-06-14T09:00Z\n",
        "time,requests,errors\n2026-06-13T08:00Z,9,1\n2026-06-13T08:01Z,9,1\n",
        "opened,severity,first_reply\n2026-06-13T08:00Z,1,2026-06-13T09:00Z\n",
    ]
    for text in files:
        withdraw(project, project.import_text(text)["id"])
    deployment = project.open()
    where = deployment.ledger, "acme", ["api"], Span(0, deployment.now())
    assert request_counts_over(*where) == tickets_over(*where) == []
    assert project.statement("2026-06")["downtime_seconds"] == 0
    seal(deployment.ledger, store_of(deployment), deployment.now())
    archive = project.folder / ".vendorwatch" / "archive"
    sealed = {
        name: sum(
            lzma.decompress(p.read_bytes()).count(b"\n") for p in (archive / name).rglob("*.xz")
        )
        for name in ("observations", "periods", "request_counts", "tickets", "withdrawals")
    }
    assert list(sealed.values()) == [2, 1, 2, 1, 4]
    assert [project.import_text(text)["added"] for text in files] == [2, 1, 2, 1]


def test_a_later_import_that_relied_on_the_rows_is_named(project):
    first, second = (project.import_text(checks("up", range(n)))["id"] for n in (5, 9))
    assert withdraw(project, first)["import_again"] == [second]

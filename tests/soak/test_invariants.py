"""Each check passes a sound trial, and fails one with a violation planted in it."""

import base64
import gzip
import io
import lzma
import zipfile
import zlib

import pytest
from reportlab.pdfgen.canvas import Canvas

from testbed.soak.facts import Click, Count, Event, Facts, Injected, Post, Reply, Request, Stored
from testbed.soak.invariants import violations

SECRET = b"planted-7f3a9c1e"
OPENING = "shaky api0 is failing: HTTP requests"
APPROVED, ANSWER = "debtor-button-2026-06", "This is our answer number 1."


@pytest.fixture
def facts():
    """Ten minutes with a handover at 100 s, and an outage of three checks at 50 s."""
    ticks = range(0, 600, 2)
    requests = [Request(f"a{t}", "steady", "api", t, 200, 1 if t < 100 else 2) for t in ticks]
    requests += [Request(f"b{t}", "shaky", "api0", t, 503 if 50 <= t < 56 else 200) for t in ticks]
    stored = [
        Stored(r.vendor, r.series, r.at * 1000, "ok" if r.status == 200 else "failed", r.id)
        for r in requests
    ]
    alerts = [OPENING, "shaky api0 has recovered: HTTP requests", "Claim june is filed"]
    posts = [Post(str(number), title, "api0: Since") for number, title in enumerate(alerts)]
    traffic = [Count(start, start + 60, 1000 + start, 3) for start in range(0, 600, 60)]
    return Facts(
        ended=600,
        requests=requests,
        stored=stored,
        once_stored=set(stored[:100]),
        downtime={"steady": 0, "shaky": 6},
        alerts=alerts,
        posts=[*posts, Post("reply", "debtor has answered june", ANSWER)],
        threads={"reply": "Claim june is ready"},
        replies=[Reply("june", ANSWER)],
        clicks=[
            Click("U1", APPROVED, True, ("You approved it.", "Nothing was done: already.")),
            Click("U2", APPROVED, True, ("Nothing was done: already.",)),
            Click("U3", APPROVED, False),
        ],
        history=[Event(APPROVED, "approved", "a (Slack U1)"), Event("june", "answer", "", ANSWER)],
        traffic=traffic,
        pulled=[*traffic, Count(600, 660, 7, 0)],
        owed=["june"],
        not_due=["july"],
        received=["Credit request [june]", f"Credit request [{APPROVED}]"],
        claims={"june": "filed", "july": "draft", APPROVED: "filed"},
        secrets={"token": SECRET.decode()},
        written={"log": b"HTTP 503 ***"},
    )


def broken(facts):
    return [name for name, found in violations(facts).items() if found]


def silence(facts, start, end):
    facts.requests = [r for r in facts.requests if not start <= r.at < end]


def test_a_sound_trial_passes(facts):
    assert broken(facts) == []


def lose_the_outage_alert(facts):
    del facts.alerts[0], facts.posts[0]


def stay_down(facts):
    facts.kills.append(199)
    silence(facts, 200, 500)


@pytest.mark.parametrize(
    ("invariant", "plant"),
    [
        ("observations", lambda f: f.stored.pop()),
        ("observations", lambda f: (f.stored.pop(0), f.kills.append(1))),
        ("observations", lambda f: f.stored.append(f.stored[0]._replace(at=1))),
        ("observations", lambda f: f.archive_problems.append("a part is missing")),
        ("downtime", lambda f: f.stored.append(Stored("steady", "lifecycle", 1, "failed", None))),
        ("downtime", lambda f: f.downtime.update(steady=0.001)),
        ("downtime", lambda f: f.downtime.update(shaky=60)),
        ("alerts", lambda f: f.posts.append(f.posts[2])),
        ("alerts", lambda f: f.posts.append(Post("raised anew", OPENING, "api0: Since"))),
        ("alerts", lambda f: f.posts.append(Post("x", "shaky is also failing:", "api0: Since"))),
        ("alerts", lambda f: (f.posts.pop(1), f.alerts.pop(1))),
        ("alerts", lambda f: f.posts.pop(2)),
        ("alerts", lose_the_outage_alert),
        ("claims", lambda f: f.received.clear()),
        ("claims", lambda f: f.received.append(f.received[0])),
        ("claims", lambda f: f.claims.update(june="uncertain")),
        ("claims", lambda f: f.received.append("Credit request [july]")),
        ("claims", lambda f: f.posts.append(Post("x", "Claim july has missed its deadline"))),
        ("claims", lambda f: f.overdue.append("june")),
        ("claims", lambda f: f.received.pop()),
        ("claims", lambda f: f.received.append("Credit request [debtor-button-2026-05]")),
        ("click", lambda f: f.history.append(f.history[0])),
        ("click", lambda f: f.history.append(Event("june", "held", "b (Slack U2)"))),
        ("click", lambda f: f.clicks.append(Click("U4", APPROVED, True))),
        ("click", lambda f: f.clicks.append(Click("U4", APPROVED, True, ("You put it on hold.",)))),
        ("pulled", lambda f: f.pulled.pop(3)),
        ("pulled", lambda f: f.pulled.append(f.pulled[3])),
        ("pulled", lambda f: f.pulled.append(Count(30, 90, 1000, 3))),
        ("pulled", lambda f: f.pulled.append(f.pulled.pop(3)._replace(errors=2))),
        ("pulled", lambda f: setattr(f, "pulls_are_behind", True)),
        ("replies", lambda f: f.history.pop()),
        ("replies", lambda f: f.history.append(f.history[1])),
        ("replies", lambda f: f.history.append(f.history.pop()._replace(claim="july"))),
        ("replies", lambda f: f.posts.pop()),
        ("replies", lambda f: f.posts.append(f.posts[-1]._replace(mark="raised anew"))),
        ("replies", lambda f: f.threads.clear()),
        ("replies", lambda f: f.threads.update(reply="Claim july is ready")),
        ("sandbox", lambda f: f.sandboxes.append("process 7")),
        ("unbroken", lambda f: silence(f, 100, 102)),
        ("unbroken", lambda f: silence(f, 590, 600)),
        ("unbroken", lambda f: f.requests.insert(50, f.requests[49]._replace(client=2))),
        ("unbroken", lambda f: f.exits.append("status 1")),
        ("unbroken", stay_down),
        ("unbroken", lambda f: (stay_down(f), f.faults.append(Injected("stop_source", 200, 500)))),
    ],
)
def test_a_planted_violation_fails_its_own_check(facts, invariant, plant):
    plant(facts)
    [name] = broken(facts)
    assert invariant in name


def test_a_kill_excuses_the_last_seconds_and_a_short_gap(facts):
    facts.kills.append(299)
    silence(facts, 300, 340)
    facts.stored = [row for row in facts.stored if row.request_id != "a298"]
    assert broken(facts) == []
    facts.stored = [row for row in facts.stored if row.request_id != "a290"]
    facts.faults.append(Injected("freeze_postgres", 280, 310))
    assert broken(facts) == ["observations are kept once"]
    facts.faults.append(Injected("fill_disk", 280, 310))
    assert broken(facts) == []


@pytest.mark.parametrize(
    ("killed", "gap_begins", "is_excused"),
    [(96.9, 100, True), (91, 100, True), (89, 100, False), (196.9, 200, False)],
)
def test_a_killed_successor_excuses_the_gap_after_its_predecessors_reservation(
    facts, killed, gap_begins, is_excused
):
    facts.kills.append(killed)
    silence(facts, gap_begins, gap_begins + 4)
    assert broken(facts) == ([] if is_excused else ["the watch is unbroken"])


def test_an_uncertain_claim_passes_once_a_person_is_told(facts):
    facts.claims["june"] = "uncertain"
    facts.posts.append(Post("x", "Claim june may or may not have been sent"))
    assert broken(facts) == []


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part", content)
    return file.getvalue()


def pdf(content):
    canvas = Canvas(io.BytesIO())
    canvas.drawString(10, 10, content.decode())
    return canvas.getpdfdata()


@pytest.mark.parametrize("before", [b"", b"a", b"ab"])
@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        base64.b64encode,
        lzma.compress,
        gzip.compress,
        zlib.compress,
        lambda c: zipped(pdf(c)),
    ],
)
def test_a_secret_is_found_however_it_is_packed(facts, pack, before):
    facts.written["part"] = pack(before + SECRET + b" " * 200)
    assert broken(facts) == ["no secret is written"]

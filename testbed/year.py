"""A made-up year at made-up vendors, stored as the ledger would hold it."""

import json
import random

from sqlalchemy import insert

from testbed.project import TIERS
from vendorwatch.claims.claim import Claim, State
from vendorwatch.claims.store import save
from vendorwatch.diligence.downtime import year_of_statements
from vendorwatch.diligence.drills.results import DrillResult
from vendorwatch.evidence.observations import Record, Stream, store
from vendorwatch.evidence.rollups import Rollup
from vendorwatch.evidence.tickets import Ticket, store_tickets
from vendorwatch.evidence.utc_days import span_of_day
from vendorwatch.ledger.schema import days, drills
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.timeline import Timeline
from vendorwatch.status.history import store_feed
from vendorwatch.status.incidents import Component, Feed, Incident, Update
from vendorwatch.util.instants import DAY, HOUR, MINUTE, from_iso

NOW = "2026-11-24T15:00:00Z"
_NOW = from_iso(NOW)
_TODAY = _NOW // DAY
_NAMES = ["alder", "birch", "cedar", "damson", "elm", *(f"vendor-{n:02}" for n in range(6, 21))]
_OUTAGES_A_YEAR = [5, 14, 34, 9, 20]
_USUAL_MS = {"api": 90, "survival": 240, "crash_resume": 21_000, "managed": 310}
_COMPONENTS = [Component(name, name) for name in ("API", "Sandboxes", "Volumes")]
_TEXTS = [
    "A fix has been deployed.",
    "This was caused by an expired certificate. We will add an alert to prevent this.",
    "The root cause was a database that ran out of connections.",
]
_DRILLED = {
    "worker": {"resumed_at": "plan", "steps_redone": 1, "recovery_seconds": 4.2},
    "login": {"signed_in_again": True, "acts_logged_out": 0, "dead_tokens_kept": 0},
    "slack": {"messages": 1, "duplicates": 0},
    "approval": {"memory_held": True, "files_held": True, "paused": False}
    | {"away_seconds": 1800, "return_seconds": 0.2},
}


def simulate(project, count, incident_title="Sandboxes fail to start"):
    project.set_clock(NOW)
    project.config["vendors"] = {name: _settings(n) for n, name in enumerate(_NAMES[:count])}
    project.config["inventory"] = {
        "Overnight approval": {"kind": "approvals", "for": "14h", "through": ["pause", "idle"]},
        "Checkpoints": {"kind": "files", "for": "7d", "kept_in": "volume", "through": "crash"},
    }
    project.config["costs"] = {
        "fleet": {"agents": 1000, "for": "8h", "idle": 70, "agents_per_cluster": 300},
        "rescue_per_hour": "80 USD",
        "downtime_per_hour": "5000 USD",
    }
    deployment = project.open()
    ledger = deployment.ledger
    for number, name in enumerate(_NAMES[:count]):
        chance, kind = random.Random(number), number % 5
        outages = _outages(chance, kind)
        with ledger.transaction() as connection:
            store(connection, list(_recent_checks(name, kind, chance)), _NOW)
            connection.execute(days.delete().where(days.c.vendor == name))
            connection.execute(insert(days), list(_days(name, kind, outages, chance)))
            connection.execute(insert(drills), list(_drills(name, kind)))
            store_tickets(connection, name, "support", _tickets(kind, chance))
        if kind != 3:
            store_feed(ledger, name, _feed(outages, kind, chance, incident_title), _NOW)
        if number < 5:
            _claim_the_breaches(deployment, name)


def _claim_the_breaches(deployment, vendor):
    """The rollups have no rows behind them, so no real claim could be bundled from them."""
    states = {
        "2026-11": State.DRAFT,
        "2026-10": State.FILED if vendor == "birch" else State.APPROVED,
    }
    for each in year_of_statements(deployment, vendor)["uptime"]:
        statement, window = each.statement, each.statement.window
        if statement.credit_share:
            amount, state = str(statement.credit.amount), states.get(window.label, State.PAID)
            claim = Claim(
                *(f"{vendor}-uptime-{window.label}", vendor, "uptime", window.label, "UTC"),
                *(window.first_day, *window.span, 1, "10", amount, "USD", statement.deadline, []),
                state=state,
                paid=amount if state is State.PAID else None,
            )
            with deployment.ledger.transaction() as connection:
                save(connection, claim)


def _settings(number):
    kind = number % 5
    tunnel = {"kind": "tunnel", "proxy": "http://127.0.0.1:9", "target": "127.0.0.1:9"}
    contract = {"evidence": ["api", "survival"], "commitment": 99.5 if kind == 4 else 99.9}
    contract |= {"credits": TIERS[kind == 4 :], "fee": f"{12000 - 1500 * kind} USD"}
    contract |= {"termination": kind < 2, "sole_remedy": kind in (1, 2)}
    answers = {"support": {"score": 4 - kind % 3, "source": "call of 3 November"}}
    return {
        "driver": {"kind": "local"},
        "probes": {
            "api": {"kind": "http", "url": "http://127.0.0.1:9/"},
            "survival": {},
            "crash_resume": {},
            "managed": tunnel,
        },
        "contracts": {"uptime": contract | {"deadline": {"days_after_window": 30}}},
        "spend": {"per_hour": [0.24, 0.17, 0.06, 0.2, 0.12][kind]},
        "runs": {"attempts": [105, 112, 140, 106, 118][kind], "accepted": 100, "each": "20m"}
        | {"other_cost": 0.3, "rescues": [1, 2, 12, 1, 5][kind], "rescue_takes": "15m"},
        "retention": {"idle_limit": "1h"} if kind == 2 else {},
        "scorecard": {"answers": answers | ({"references": 4} if kind < 2 else {})},
    }


def _outages(chance, kind):
    def outage(day, minutes):
        start = (_TODAY - day) * DAY + chance.randrange(20 * HOUR)
        return Span(start, start + minutes * MINUTE)

    some = [
        outage(chance.randrange(1, 365), chance.choice([2, 3, 4, 6, 9, 12, 22, 38]))
        for _ in range(_OUTAGES_A_YEAR[kind])
    ]
    lately = {0: [(12, 6)], 1: [(40, 52), (9, 11)], 2: [(16, 25), (5, 71), (37, 95)]}
    return some + [outage(*each) for each in lately.get(kind, [])]


def _days(vendor, kind, outages, chance):
    switched_off = Spans([(_NOW - 58 * DAY, _NOW - 55 * DAY - 4 * HOUR)])
    for index, (series, usual) in enumerate(_USUAL_MS.items()):
        down = Spans(outages[index::2] if index < 2 else [])
        for day in range(_TODAY - (47 if kind == 3 else 364), _TODAY + 1):
            watched = Spans([span_of_day(day)]).within(Span(0, _NOW)) - switched_off
            slowed = 1 + max(0, day - _TODAY + 20) / 25 * (kind == 2 and series == "api")
            p50 = usual * (1 + kind / 4) * slowed * chance.uniform(0.93, 1.07)
            timeline, counts = Timeline(watched - down, watched & down), {"ok": 1440}
            if series == "crash_resume":
                lossy = kind == 2 and _TODAY - day in (3, 17)
                timeline, counts = Timeline(), {"ok": 4 - lossy, "failed": int(lossy)}
            if watched:
                stream = Stream(vendor, series, "main")
                rollup = Rollup(
                    stream, day, timeline, "-", counts, p50, p50 * chance.uniform(1.5, 2)
                )
                yield stream._asdict() | {
                    "day": day,
                    "changes": 1,
                    "rolled": 1,
                    "rollup": rollup.to_json(),
                }


def _recent_checks(vendor, kind, chance):
    for day in range(1, 29):
        lost = 212 * (kind == 2 and day in (3, 17))
        grade = "failure_durable" if kind in (0, 1, 3) else "survives_replacement"
        seen = {"acknowledged": 5000, "lost": lost, "grade": "standby_only" if lost else grade}
        seen |= {"crash_kind": "teardown" if kind == 4 else "power_cut", "commit_p50_ms": 4 + kind}
        ending = (21.0, "failed" if lost else "ok", 6 * HOUR)
        yield Record(
            vendor, "crash_resume", "main", _NOW - day * DAY, *ending, measurements=json.dumps(seen)
        )
    for minute in range(1, 401):
        failed = chance.random() < [0.004, 0.01, 0.09, 0.004, 0.03][kind]
        ending = (0.3, "failed" if failed else "ok", MINUTE)
        timed = json.dumps({} if failed else {"setup_ms": 120 + 40 * kind})
        yield Record(
            vendor,
            "managed",
            "main",
            _NOW - minute * MINUTE,
            *ending,
            layer="network",
            measurements=timed,
        )


def _drills(vendor, kind):
    for name, seen in _DRILLED.items():
        owner = "vendor" if name == "worker" else "agent code"
        result = DrillResult(
            vendor, name, "reference agent", owner, {}, _NOW - 2 * DAY, 9.0, "passed", None, seen
        )
        if (kind, name) == (2, "worker"):
            result = result._replace(outcome="failed", cause="steps redone: 3, over the limit of 1")
        yield result._asdict()


def _tickets(kind, chance):
    for number in range(6 * (kind < 3)):
        opened = _NOW - (30 * number + 3) * DAY
        answered = opened + chance.randrange(4, 16 + 14 * kind) * MINUTE
        yield Ticket(str(number), opened, "Sev 1", answered, answered)


def _feed(outages, kind, chance, title):
    incidents = []
    for number, (start, end) in enumerate(sorted(outages)):
        if end - start > 5 * MINUTE and not (kind == 2 and number % 2):
            posted = start + (4 + 4 * kind) * MINUTE
            text = _TEXTS[0] if chance.random() < kind / 3 else chance.choice(_TEXTS[1:])
            closed = max(end, posted + MINUTE)
            updates = (
                Update(posted, "investigating", "Looking."),
                Update(closed, "resolved", text),
            )
            incident = (str(number), title, "major", start, closed, closed)
            incidents.append(Incident(*incident, updates=updates, posted=posted))
    listed = _COMPONENTS[: [3, 3, 1, 0, 2][kind]]
    return Feed(
        "statuspage", incidents, True, _NOW - (200 if kind == 4 else 400) * DAY, _NOW, listed
    )

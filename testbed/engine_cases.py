"""Random cases, on which the SLA engine must agree with the naive one."""

import random
from datetime import date
from fractions import Fraction

from testbed import naive_engine
from vendorwatch.sla.checks import Check, timeline_of
from vendorwatch.sla.spans import Spans
from vendorwatch.sla.statement import draw_up
from vendorwatch.sla.tallies import Counts, Tally
from vendorwatch.sla.terms import Terms
from vendorwatch.sla.timeline import Timeline, by_majority
from vendorwatch.util.instants import SECOND, iso

WINDOW = Terms(commitment=99).window_holding(date(2026, 6, 1))
START, END = WINDOW.start // SECOND, WINDOW.end // SECOND
TIERS = [("99.99", 10), ("99.98", 25), ("99.96", 100)]
PRICE = {
    "commitment": "99.99",
    "credits": [{"below": below, "percent": percent} for below, percent in TIERS],
    "fee": "1234.45 USD",
}


def random_checks(rng):
    at, every, outcome = START - rng.randrange(600), rng.choice([5, 30, 100, 300]), "ok"
    checks = []
    while at < START + 1500:
        if rng.random() < 0.4:
            outcome = rng.choice(["ok", "failed", "failed", "unknown"])
        if rng.random() < 0.05:
            every = rng.choice([5, 30, 100, 300, 301])
        checks.append((at, rng.choice([0, 0, 0, 20]), every, outcome))
        at += rng.choice([every] * 6 + [1, every * 5 // 2, every * 5 // 2 + 1, every * 4])
    return checks


def compare_uptime(seed):
    rng = random.Random(seed)
    series = [
        [random_checks(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        for _ in range(rng.randint(1, 2))
    ]
    now, min_outage = START + rng.randrange(1, 2000), rng.choice([0, 60, 300])
    starts = [START + rng.randrange(-200, 1500) for _ in range(rng.randrange(3))]
    exclusions = [(start, start + rng.randrange(1, 400)) for start in starts]
    all_down = rng.random() < 0.3
    terms = Terms(
        **PRICE,
        down_when="all" if all_down else "any",
        min_outage=f"{min_outage}s",
        exclusions=[{"start": iso(a * SECOND), "end": iso(b * SECOND)} for a, b in exclusions],
    )
    timelines = {
        str(number): by_majority(
            [
                timeline_of([Check(*(n * SECOND for n in check[:3]), check[3]) for check in checks])
                for checks in vantages
            ]
        )
        for number, vantages in enumerate(series)
    }

    statement = draw_up(terms, WINDOW, timelines, now * SECOND)

    down, seen, worst = naive_engine.measure(
        series, (START, END), now, min_outage, exclusions, all_down
    )
    assert statement.downtime == down * SECOND
    assert statement.coverage == Fraction(seen, now - START)
    assert statement.worst_case == 1 - Fraction(worst, now - START)
    compare_credit(statement, 1 - Fraction(down, END - START))


def compare_credit(statement, achieved):
    tiers = [(Fraction(below), percent) for below, percent in TIERS]
    expected = naive_engine.credit(tiers, achieved, Fraction("99.99"), 123445)
    assert (statement.credit_share * 100, statement.credit.amount * 100) == expected


def compare_rates(seed):
    rng = random.Random(seed)
    rows = []
    for start in range(0, 1800, 60):
        requests = rng.choice([0, 1, 20, 20, 100, 1000])
        errors = rng.choice([0, 0, requests, requests // 20, rng.randint(0, requests)])
        rows += [(start, start + 60, requests, errors)] if rng.random() < 0.85 else []
    starts = [rng.randrange(-200, 1800) for _ in range(rng.randrange(3))]
    exclusions = [(start, start + rng.randrange(1, 400)) for start in starts]

    def at(second):
        return (START + second) * SECOND

    def statement_at(now, **measure):
        excluded = [{"start": iso(at(a)), "end": iso(at(b))} for a, b in exclusions]
        tallies = [Tally(at(start), at(end), *counts) for start, end, *counts in rows]
        counts = {"api": Counts(tallies, Spans(each.span for each in tallies))}
        terms = Terms(**PRICE, exclusions=excluded, **measure)
        return draw_up(terms, WINDOW, {"api": Timeline()}, at(now), counts)

    threshold, bucket = rng.choice([None, 5, 50]), rng.choice([60, 120, 300])
    now, fewest = rng.randrange(1, 2200), rng.choice([1, 20, 100])
    shortest = rng.choice([0, 120, 300]) if threshold else 0
    statement = statement_at(
        now,
        measure="error_rate",
        bucket=f"{bucket}s",
        down_above=threshold,
        min_requests=fewest,
        min_outage=f"{shortest}s",
    )
    lost = naive_engine.error_rate(rows, bucket, now, threshold, fewest, shortest, exclusions)
    assert sum(outage.lost for outage in statement.outages) == lost * SECOND
    compare_credit(statement, 1 - Fraction(lost) / (END - START))
    closed = statement_at(END - START, measure="success_rate")
    assert closed.achieved == naive_engine.success_rate(rows, exclusions)


def compare(seed):
    (compare_rates if seed % 2 else compare_uptime)(seed)

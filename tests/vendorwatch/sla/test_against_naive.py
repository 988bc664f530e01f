import random
from datetime import date
from fractions import Fraction

import pytest

from tests.vendorwatch.sla import naive
from vendorwatch.instants import SECOND, iso
from vendorwatch.sla.checks import Check, timeline_of
from vendorwatch.sla.statement import draw_up
from vendorwatch.sla.terms import Terms
from vendorwatch.sla.timeline import by_majority

WINDOW = Terms(commitment=99).window_holding(date(2026, 6, 1))
START, END = WINDOW.start // SECOND, WINDOW.end // SECOND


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


@pytest.mark.parametrize("seed", range(200))
def test_the_engine_agrees_with_the_naive_one(seed):
    rng = random.Random(seed)
    series = [
        [random_checks(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        for _ in range(rng.randint(1, 2))
    ]
    now, min_outage = START + rng.randrange(1, 2000), rng.choice([0, 60, 300])
    starts = [START + rng.randrange(-200, 1500) for _ in range(rng.randrange(3))]
    exclusions = [(start, start + rng.randrange(1, 400)) for start in starts]
    terms = Terms(
        commitment=99.99,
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

    down, seen, worst = naive.measure(series, (START, END), now, min_outage, exclusions)
    assert statement.downtime == down * SECOND
    assert statement.coverage == Fraction(seen, now - START)
    assert statement.worst_case == 1 - Fraction(worst, now - START)

from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from vendorwatch.sla.deadlines import DeadlineRule
from vendorwatch.sla.money import Money
from vendorwatch.sla.terms import Terms
from vendorwatch.util.formatting import percent, percent_digits
from vendorwatch.util.instants import HOUR


@pytest.mark.parametrize(
    ("zone", "kind", "day", "label", "hours"),
    [
        ("America/New_York", "month", date(2026, 3, 31), "2026-03", 743),
        ("America/Los_Angeles", "month", date(2026, 11, 1), "2026-11", 721),
        ("UTC", "month", date(2028, 2, 29), "2028-02", 696),
        ("UTC", "quarter", date(2026, 12, 31), "2026-Q4", 2208),
    ],
)
def test_windows_are_calendar_periods_in_the_contracts_zone(zone, kind, day, label, hours):
    window = Terms(commitment=99, timezone=zone, window=kind).window_holding(day)
    assert (window.label, window.span.length) == (label, hours * HOUR)


@pytest.mark.parametrize(
    ("rule", "today", "expected"),
    [
        ({"months_after_window": 2}, "2026-07-01", "2026-08-31"),
        ({"days_after_window": 30}, "2026-07-01", "2026-07-30"),
        ({"business_days_after_window": 5}, "2026-07-01", "2026-07-07"),
        ({"business_days_after_incident": 5}, "2026-06-06", "2026-06-12"),
        ({"days_after_incident": 30}, "2026-07-05", "2026-07-05"),
        ({"days_after_incident": 30}, "2026-07-06", "2026-07-20"),
        ({"days_after_incident": 30}, "2026-07-21", "2026-07-05"),
    ],
)
def test_deadlines(rule, today, expected):
    june = Terms(commitment=99).window_holding(date(2026, 6, 1))
    outages = [date(2026, 6, 20), date(2026, 6, 5)]
    last_day = DeadlineRule(**rule).last_day(june, outages, date.fromisoformat(today))
    assert last_day.isoformat() == expected


def test_percentages_are_cut_and_never_rounded_up():
    assert percent_digits(Fraction(998_999_999, 10**9)) == "99.899999"
    assert (percent(Fraction(1)), percent(Fraction(0))) == ("100%", "0%")


@pytest.mark.parametrize(
    "text", ["1234.5 USD", "usd 1,234.50", "1.234,50 USD", "1 234,5 USD", "1234.50USD"]
)
def test_money_is_read_as_people_write_it(text):
    assert Money.parse(text) == Money(Decimal("1234.50"), "USD")


@pytest.mark.parametrize("text", ["12.000 EUR", "12000", "$12", "-5 USD", "1,2,3 USD", "NaN USD"])
def test_unclear_money_is_refused(text):
    with pytest.raises(ValueError, match="expected an amount"):
        Money.parse(text)


def test_a_credit_is_rounded_half_up_once():
    assert str(Money.parse("1234.45 USD").share(Fraction(1, 10))) == "123.45 USD"


@pytest.mark.parametrize(("at_commitment", "day"), [("met", "06-30"), ("breached", "06-11")])
def test_a_budget_that_is_exactly_spent_dates_the_breach_by_the_terms(project, at_commitment, day):
    project.contract.update(
        commitment=99.5, at_commitment=at_commitment, deadline={"days_after_breach": 10}
    )
    project.set_clock("2026-06-21T00:00Z")
    project.import_outages(
        ("2026-06-01T00:00Z", "2026-06-01T03:36Z"), ("2026-06-20T00:00Z", "2026-06-20T01:00Z")
    )
    assert project.statement()["claim_deadline"] == f"2026-{day}"

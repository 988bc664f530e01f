from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "samples" / "focus.csv"
FEE = "contracts", "fee", "acme", "uptime", "--month", "2026-06"


@pytest.fixture(autouse=True)
def after_june(project):
    project.set_clock("2026-07-02T00:00Z")


# June has 100.25 of machine hours, 0.0000004 and 19.7499996 of calls, and 40 for a reservation.
# The prepayment, the tax, the voucher, the correction and July's hours are no part of its fee.
@pytest.mark.parametrize(
    ("scope", "amount"),
    [
        ({}, "160.00"),
        ({"provider": "Nimbus", "service": "machines"}, "140.25"),
        ({"service": "Queues"}, "19.75"),
        ({"region": "xx-west-2"}, "59.75"),
        ({"account": "1001"}, "100.25"),
    ],
)
def test_the_fee_is_the_usage_and_recurring_purchases_in_scope(project, scope, amount):
    project.contract["fee"] = {"focus": str(SAMPLE.parent), **scope}
    assert project.json(*FEE)["amount"] == amount


def test_a_cost_in_brackets_is_negative(project):
    project.write("bill.csv", SAMPLE.read_text().replace("40.00000000000", "($40.00)"))
    project.contract["fee"] = {"focus": "bill.csv"}
    assert project.json(*FEE)["amount"] == "80.00"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Billed', '"Net', "not a FOCUS export"),
        ('"RegionId"', '"Place"', "has no column RegionId"),
        ('"Tax"', '"Levy"', "line 7: 'Levy' is not a ChargeCategory"),
        ('"USD"', '"Dollars"', "line 4: 'Dollars' is not a currency code"),
        ('"2026-06-01 00:00:00"', "NULL", "line 2: BillingPeriodStart is empty"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(project, old, new, message):
    project.write("bill.csv", SAMPLE.read_text().replace(old, new))
    project.contract["fee"] = {"focus": "bill.csv", "region": "xx-west-2"}
    assert message in project.refusal(*FEE)

import json

import pytest

from testbed.web import WebServer

HEADER = (
    "BilledCost,BillingCurrency,BillingPeriodStart,ChargeCategory,ChargeFrequency,ChargeClass,"
    "ServiceName\n"
)
ROWS = """\
1000.004,USD,2026-06-01T00:00:00Z,Usage,Usage-Based,NULL,Sandboxes
2.004E2,USD,2026-06-01T00:00:00Z,Purchase,Recurring,,Sandboxes
-0.4,USD,2026-06-01T00:00:00Z,Usage,Usage-Based,,Sandboxes
9000,USD,2026-06-01T00:00:00Z,Purchase,One-Time,,Sandboxes
190,USD,2026-06-01T00:00:00Z,Tax,Usage-Based,,Sandboxes
55,USD,2026-06-01T00:00:00Z,Usage,Usage-Based,Correction,Sandboxes
77,USD,2026-06-01T00:00:00Z,Usage,Usage-Based,,Storage
88,USD,2026-05-01T00:00:00Z,Usage,Usage-Based,,Sandboxes
"""
FEE = "contracts", "fee", "acme", "uptime", "--month", "2026-06"


@pytest.fixture
def a_breach(project):
    project.set_clock("2026-05-01T00:00Z")
    project.open()
    project.set_clock("2026-06-11T00:00Z")
    project.contract["fee"] = {"focus": "bill*.csv", "service": "sandboxes"}
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))


def test_a_claim_asks_for_the_percentage_until_the_bill_is_final(
    either_database, project, a_breach
):
    project.write("bill.csv", HEADER + ROWS)
    assert project.json("claims", "prepare")[0]["amount"] is None
    project.set_clock("2026-07-02T00:00Z")
    [claim] = project.json("claims", "prepare")
    assert (claim["amount"], claim["waits_because"]) == ("120.00", [])


def test_a_bill_that_cannot_be_read_costs_no_claim(project, a_breach):
    project.set_clock("2026-07-02T00:00Z")
    project.write("bill.csv", HEADER + ROWS.replace("-0.4", "lots"))
    assert "bill.csv, line 4: 'lots' is not a number" in project.refusal(*FEE)
    assert project.json("claims", "prepare")[0]["percent"] == "10.000000"
    assert "line 4" in project.alerts("filing_problem")[0]["detail"]


def test_charges_are_never_added_twice_or_across_currencies(project, a_breach):
    project.set_clock("2026-07-02T00:00Z")
    project.write("bill.csv", HEADER + ROWS.replace("-0.4,USD", "5,EUR"))
    assert "EUR and USD" in project.json(*FEE, code=1)["note"]
    project.write("bill copy.csv", HEADER + ROWS)
    assert "keep one export of a month" in project.refusal(*FEE)


def test_cost_explorer_is_asked_until_its_figure_is_final(project, a_breach, monkeypatch):
    def respond(handler):
        asked.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        cost = {"UnblendedCost": {"Amount": "1234.5549", "Unit": "USD"}}
        result = {"Total": cost, "Estimated": len(asked) == 1}
        handler.reply(200, json.dumps({"ResultsByTime": [result]}).encode())

    asked, amounts = [], []
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    with WebServer(respond) as aws:
        project.contract["fee"] = {"cost_explorer": True, "region": "r", "endpoint_url": aws.url}
        for day in ("02", "02", "05", "09"):
            project.set_clock(f"2026-07-{day}T00:00Z")
            amounts.append(project.statement("2026-06")["credit_amount"])
    assert (amounts, len(asked)) == ([None, None, "123.46", "123.46"], 2)
    assert asked[0]["TimePeriod"] == {"Start": "2026-06-01", "End": "2026-07-01"}


@pytest.mark.parametrize("credit", ["(0.40)", "0.4-", "-$0.40", "−4E-1"])
def test_a_negative_charge_as_people_write_it(project, a_breach, credit):
    project.set_clock("2026-07-02T00:00Z")
    project.write("bill.csv", HEADER + ROWS.replace("-0.4", credit))
    assert project.json(*FEE)["amount"] == "1200.00"


def test_a_month_that_is_written_overrides_its_part_of_a_quarters_bill(project, a_breach):
    project.set_clock("2026-07-02T00:00Z")
    project.contract["window"] = "quarter"
    project.contract["fee"]["by_month"] = {"2026-05": "100 USD"}
    project.write("bill.csv", HEADER + ROWS)
    assert "lacks 2026-04" in project.json(*FEE, code=1)["note"]
    project.write("bill.csv", HEADER + ROWS + "7,USD,2026-04-01,Usage,Usage-Based,,Sandboxes\n")
    assert project.json(*FEE)["amount"] == "1307.00"


def test_the_fee_shown_is_that_of_the_days_up_to_the_outage(project, a_breach):
    project.set_clock("2026-07-02T00:00Z")
    project.contract |= {"fee": {"focus": "bill.csv"}, "fee_period": "30_days_to_incident"}
    days = {"05-20": 100, "06-05": 20, "06-25": 3}
    rows = [f"{cost},USD,2026-{day[:2]}-01,Usage,2026-{day}\n" for day, cost in days.items()]
    header = "BilledCost,BillingCurrency,BillingPeriodStart,ChargeCategory,ChargePeriodStart\n"
    project.write("bill.csv", header + "".join(rows))
    assert project.json(*FEE)["amount"] == "120.00"
    assert project.statement("2026-06")["credit_amount"] == "12.00"

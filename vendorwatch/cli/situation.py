"""What `now` shows."""

from typing import Any

from vendorwatch.cli.output import print_table
from vendorwatch.compliance import assess_month
from vendorwatch.deployment import Deployment
from vendorwatch.instants import SECOND, from_iso
from vendorwatch.watch.once import control_series
from vendorwatch.watch.own_health import own_health
from vendorwatch.watch.present import by_layer, reading_of, whose_fault
from vendorwatch.watch.series import series_of
from vendorwatch.words import length, moment

_ANSWERS = {
    "us": "It is us: no control answers.",
    "them": "It is them.",
    "nobody": "All is well.",
    "unknown": "Nothing is failing, but not every canary has a recent verdict.",
}


def situation(deployment: Deployment) -> dict[str, Any]:
    controls = [reading_of(deployment, series) for series in control_series(deployment)]
    statements = [each.to_json() for each in assess_month(deployment)]
    vendors = []
    for name in deployment.config.vendors:
        readings = [reading_of(deployment, each) for each in series_of(deployment.config, [name])]
        vendors.append(
            {
                "vendor": name,
                "fault": whose_fault(readings, controls),
                "layers": [reading.to_json() for reading in by_layer(readings).values()],
                "series": [reading.to_json() for reading in readings],
                "statements": [each for each in statements if each["vendor"] == name],
            }
        )
    subject = deployment.scrubber.clean
    return {
        "vendors": vendors,
        "vendorwatch": own_health(deployment).to_json(),
        "controls": [c.to_json() | {"subject": subject(c.series.probe.subject)} for c in controls],
    }


def print_situation(shown: dict[str, Any]) -> None:
    for vendor in shown["vendors"]:
        answer = _ANSWERS[vendor["fault"]] if vendor["series"] else "It has no probes."
        print(f"{vendor['vendor']}: {answer}")
        readings = sorted(vendor["series"], key=lambda each: each["layer"])
        rows = [
            (each["layer"].replace("_", " "), each["series"], *_state(each)) for each in readings
        ]
        print_table(["Layer", "Series", "State", "Since", "Cause"], rows)
        for each in vendor["statements"]:
            left = f"{length(round(each['budget_left_seconds'] * SECOND))} of budget left"
            left = "{bad:,} bad of {total:,}".format(**each["events"]) if each["events"] else left
            print(f"{each['contract']}, {each['window']}: {each['verdict']}, {left}")
        print()
    controls = [(each["subject"], *_state(each)) for each in shown["controls"]]
    print_table(["Control", "State", "Since", "Cause"], controls, "No controls are set.")
    concerns = shown["vendorwatch"]["troubles"] + shown["vendorwatch"]["warnings"]
    print(f"\nvendorwatch itself: {'; '.join(concerns) or 'well'}.")


def _state(reading: dict[str, Any]) -> tuple[str, str | None, str | None]:
    since = moment(from_iso(reading["since"])) if reading["since"] else None
    return reading["state"], since, reading["cause"]

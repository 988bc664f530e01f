from datetime import timedelta

import pytest

from probes.observation import Layer, Observation, Outcome
from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.instants import datetime_of, from_iso
from vendorwatch.watch.recorder import record

OUTCOMES = {".": Outcome.OK, "x": Outcome.FAILED, "?": Outcome.UNKNOWN}


@pytest.fixture
def see(project, api, slack):
    """Records checks 30 s apart, a pattern for each vantage, with a space for no check.

    Each call opens the ledger anew, as a restart would.
    """
    project.set_clock("2026-06-10T08:00:00Z")
    every = timedelta(seconds=30)
    times = (datetime_of(from_iso("2026-06-10T08:00Z")) + n * every for n in range(1000))

    def see(*patterns, **fields):
        deployment = project.open()
        fields = {"layer": Layer.CONTROL_PLANE, "stage": "response", "cause": "HTTP 503"} | fields
        for marks, at in zip(zip(*patterns, strict=True), times, strict=False):
            for vantage, mark in zip(("main", "second", "third"), marks, strict=False):
                if mark != " ":
                    seen = Observation(
                        "acme", "api", vantage, at, 0.1, OUTCOMES[mark], every, **fields
                    )
                    record(deployment, [seen])
        deliver_alerts(deployment)

    return see

import pytest

from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.claims.filing import file_due_claims


@pytest.fixture
def june_breach(project):
    """The contract is known since May, and June had an hour's outage."""
    project.set_clock("2026-05-01T00:00:00Z")
    project.open()
    project.set_clock("2026-06-11T00:00:00Z")
    project.import_outages(("2026-06-10T08:00Z", "2026-06-10T09:00Z"))


@pytest.fixture
def pass_at(project):
    """What a pass does about claims, at a given time. Returns the claim's state."""

    def pass_at(time):
        project.set_clock(time)
        project.json("claims", "prepare")
        deployment = project.open()
        file_due_claims(deployment)
        deliver_alerts(deployment)
        return project.claim()["state"]

    return pass_at

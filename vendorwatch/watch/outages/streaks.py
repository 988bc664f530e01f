"""What one vantage has lately seen of one series."""

from dataclasses import dataclass, field

from probes.observation import Outcome
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record, Stream
from vendorwatch.util.instants import Instant

_KEPT_IDS = 5


@dataclass
class Streak:
    """Kept in the ledger, so that a restart repeats no alert and loses none.

    Counts stop at what the alerts need, so a steady series is never written again.
    """

    outcome: str | None = None
    since: Instant = 0  # of that outcome
    failures: int = 0  # in a row, across unknowns
    unknowns: int = 0
    first_failure: Instant = 0
    request_ids: list[str] = field(default_factory=list)

    def extend(self, record: Record, alert_after: int) -> None:
        if record.outcome != self.outcome:
            self.outcome, self.since = record.outcome, record.at
        if record.outcome == Outcome.UNKNOWN:
            self.unknowns = min(self.unknowns + 1, alert_after + 1)
            return
        self.unknowns = 0
        if record.outcome == Outcome.OK:
            self.failures = 0
            return
        if not self.failures:
            self.first_failure, self.request_ids = record.at, []
        self.failures = min(self.failures + 1, alert_after)
        if record.request_id and len(self.request_ids) < _KEPT_IDS:
            self.request_ids = [*self.request_ids, record.request_id]


def state_key(deployment: Deployment, stream: Stream) -> Stream:
    """Under the first names of the series and its vendor, so that a rename ends no outage."""
    names = deployment.series_names.get(deployment.vendor_names.current(stream.vendor))
    series = names.all_of(stream.series)[0] if names else stream.series
    return Stream(deployment.first_name(stream.vendor), series, stream.vantage)

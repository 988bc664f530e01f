"""The share of acknowledged checkpoints that outlived a crash."""

from probes.probe import Probe
from vendorwatch.sla.measures.base import CheckResult, Judged, number_in
from vendorwatch.sla.measures.share_of_events import ShareOfEvents
from vendorwatch.sla.provisions import Provisions


class Durability(ShareOfEvents):
    keys = frozenset({"min_samples"})
    shapes = frozenset()
    event, failing = "acknowledged checkpoint", "lost"

    def events_in(self, terms: Provisions, check: CheckResult, failed: bool) -> Judged:
        written, lost = number_in(check, "acknowledged"), number_in(check, "lost")
        if written is None or lost is None:
            return None
        # A loss that the storage never promised to prevent does not fail the check.
        return int(written), int(min(lost, written)) if failed else 0

    def why_unprovable(self, terms: Provisions, probe: Probe) -> str | None:
        if "acknowledged" in probe.reports:
            return None
        return "counts no acknowledged checkpoints; crash_resume does"

    def promise(self, terms: Provisions, share: str) -> str:
        return f"{share} of acknowledged writes being kept"

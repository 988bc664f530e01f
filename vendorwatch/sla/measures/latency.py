"""The share of timings, or of other measurements, that kept a limit."""

from probes.settings import problem_at
from vendorwatch.sla.measures.base import CheckResult, Judged, number_in
from vendorwatch.sla.measures.share_of_events import ShareOfEvents
from vendorwatch.sla.provisions import Provisions
from vendorwatch.sla.values import digits, duration
from vendorwatch.util.instants import SECOND


class Latency(ShareOfEvents):
    keys = frozenset({"within", "at_least", "measurement", "bucket", "min_samples"})
    shapes = frozenset({"checks"})
    is_sample = True
    failing = "missed the limit"

    def validate(self, terms: Provisions) -> None:
        if (terms.within is None) == (terms.at_least is None):
            raise problem_at("measure", message="needs a limit: `within: 25ms`, or `at_least`")
        if terms.at_least is not None and terms.measurement is None:
            raise problem_at("at_least", message="needs the name of a `measurement`")

    def events_in(self, terms: Provisions, check: CheckResult, failed: bool) -> Judged:
        if failed:
            return 0, 0
        name = terms.measurement
        value = number_in(check, name) if name else round(check.seconds * SECOND, 6)
        if value is None:
            return None
        if terms.within is None:
            return 1, value < float(terms.at_least or 0)
        unit = 1 if (name or "").endswith("_seconds") else SECOND
        return 1, value > round(terms.within.total_seconds() * unit, 6)

    def promise(self, terms: Provisions, share: str) -> str:
        limit = f"within {duration(terms.within)}" if terms.within is not None else ""
        limit = f"of at least {digits(terms.at_least)}" if terms.at_least is not None else limit
        what = (terms.measurement or "response time").removesuffix("_ms").replace("_", " ")
        if terms.bucket:
            return f"a median {what} {limit} in {share} of the periods of {duration(terms.bucket)}"
        return f"{what} {limit} in {share} of attempts"

    def event_name(self, terms: Provisions) -> str:
        return "period" if terms.bucket else "timing"

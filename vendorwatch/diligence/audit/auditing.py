"""A vendor's status page over a period, as a buyer should see it."""

from collections import Counter
from dataclasses import asdict
from functools import cached_property
from typing import Any

from vendorwatch.compliance.status_comparison import compare
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.audit.figures import by_month, minutes, year_until
from vendorwatch.diligence.audit.judgements import NO, NO_CAUSE, YES, Judgement, judge
from vendorwatch.diligence.audit.overrides import overrides_of
from vendorwatch.diligence.audit.past_incidents import PastIncidents
from vendorwatch.diligence.audit.red_flags import RedFlag, red_flags_in
from vendorwatch.sla.spans import Span
from vendorwatch.status.history import history_of
from vendorwatch.util.formatting import percent_digits
from vendorwatch.util.instants import iso


class Audit(PastIncidents):
    @cached_property
    def red_flags(self) -> list[RedFlag]:
        return list(red_flags_in(self))

    def to_json(self) -> dict[str, Any]:
        share, apart = self.root_cause_share, self.listed_apart
        return {
            "vendor": self.vendor,
            "from": iso(self.period.start),
            "to": iso(self.period.end),
            "coverage_percent": percent_digits(self.coverage),
            "covered": [list(map(iso, each)) for each in self.history.covered.within(self.period)],
            "incidents": len(self.incidents),
            "open_incidents": sum(each.end is None for each in self.incidents),
            "maintenances": self.maintenances,
            # A month that nothing speaks for is left out: it is unknown, and not zero.
            "incident_minutes": {m.label: minutes(m.down) for m in self.months if m.is_known},
            "months": [month.to_json() for month in self.months],
            "impacts": dict(Counter(each.impact for each in self.incidents).most_common()),
            "duration": self.durations.to_json(),
            "time_to_resolve": self.times_to_resolve.to_json(),
            "components": dict(self.components.most_common()),
            "layers": dict(self.layers.most_common()),
            "listed_apart": apart and {layer.value: names for layer, names in apart.items()},
            "longest_silence": self._silence_json(),
            "root_cause_percent": None if share is None else percent_digits(share),
            "judgements": {
                id: {question: asdict(said) for question, said in answers.items()}
                for id, answers in self.judgements.items()
            },
            "edits": [edit.to_json() for edit in self.edits],
            "our_outages": [each.to_json() for each in self.sightings],
            "red_flags": [asdict(flag) for flag in self.red_flags],
        }

    def _silence_json(self) -> dict[str, Any] | None:
        if not self.silences:
            return None
        incident, gap = self.silences[0]
        return {
            "minutes": minutes(gap.length),
            "incident": incident.id,
            "from": iso(gap.start),
            "over_two_hours": len(self.long_silences),
            "measured": len(self.silences),
        }


def audit_of(deployment: Deployment, vendor: str, period: Span | None = None) -> Audit:
    """Of the last twelve months by default."""
    period = period or year_until(deployment.now())
    page = deployment.config.vendor(vendor).status_page
    history = history_of(deployment.ledger, vendor)
    relevant = [each for each in history.incidents if each.concerns(page)]
    unplanned = [each for each in relevant if not each.maintenance]
    begun = [each for each in relevant if period.start <= each.start < period.end]
    incidents = [each for each in begun if not each.maintenance]
    said = overrides_of(deployment.ledger, vendor)
    judgements = {each.id: _overruled(judge(each), said[each.id]) for each in incidents}
    return Audit(
        vendor,
        period,
        page,
        history,
        incidents,
        maintenances=len(begun) - len(incidents),
        months=list(by_month(unplanned, history.covered, period)),
        judgements={id: answers for id, answers in judgements.items() if answers},
        sightings=compare(deployment, vendor, history, period),
    )


def _overruled(judged: dict[str, Judgement], said: dict[str, Judgement]) -> dict[str, Judgement]:
    cause = said.get("cause")
    if cause and cause.answer != NO_CAUSE and judged.get("fix_only", cause).answer == YES:
        judged["fix_only"] = Judgement(NO, cause.quote, cause.by)
    return judged | said

"""A vendor's status page over a period, as a buyer should see it."""

from collections import Counter
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from probes.observation import Layer
from vendorwatch.config.status_page import StatusPage
from vendorwatch.deployment import Deployment
from vendorwatch.diligence.audit_figures import (
    LONGEST_FAIR_SILENCE,
    Lengths,
    Month,
    by_month,
    longest_silence,
    minutes,
    year_until,
)
from vendorwatch.diligence.judgements import NO, NO_CAUSE, YES, Judgement, judge
from vendorwatch.diligence.overrides import overrides_of
from vendorwatch.diligence.red_flags import RedFlag, red_flags_in
from vendorwatch.instants import iso
from vendorwatch.sla.spans import Span
from vendorwatch.status.comparison import Sighting, compare
from vendorwatch.status.history import History, history_of
from vendorwatch.status.incidents import Incident
from vendorwatch.status.layers import layers_hit, layers_named
from vendorwatch.status.versions import Edit
from vendorwatch.words import percent_digits

LISTED_APART = (Layer.COMPUTE, Layer.CONTROL_PLANE, Layer.DATA)


@dataclass(frozen=True)
class Audit:
    vendor: str
    period: Span
    page: StatusPage
    history: History
    incidents: list[Incident]  # begun in the period, of every impact; no maintenance
    maintenances: int
    months: list[Month]
    judgements: dict[str, dict[str, Judgement]]  # by incident and question, where there is text
    sightings: list[Sighting]

    @property
    def coverage(self) -> Fraction:
        return Fraction(self.history.covered.within(self.period).length, self.period.length)

    @property
    def durations(self) -> Lengths:
        return Lengths.from_start(self.incidents)

    @property
    def times_to_resolve(self) -> Lengths:
        return Lengths.from_first_post(self.incidents)

    @property
    def components(self) -> Counter[str]:
        return Counter(n for each in self.incidents for n in {c.name for c in each.components})

    @property
    def layers(self) -> Counter[str]:
        hit = (sorted(map(str, layers_hit(each, self.page))) for each in self.incidents)
        return Counter(layer for layers in hit for layer in layers or ["unmapped"])

    @property
    def listed_apart(self) -> dict[Layer, list[str]] | None:
        """The components that stand for one layer alone. None if the feed names none."""
        named = {name: layers_named(name, self.page) for name in self.history.components}
        apart = {one: [n for n, its in named.items() if its == {one}] for one in LISTED_APART}
        return apart if named else None

    @cached_property
    def silences(self) -> list[tuple[Incident, Span]]:
        """Each incident's longest, the worst first."""
        found = [(each, gap) for each in self.incidents if (gap := longest_silence(each))]
        return sorted(found, key=lambda pair: -pair[1].length)

    @property
    def edits(self) -> list[Edit]:
        begun = {
            i.id for i in self.history.incidents if self.period.start <= i.start < self.period.end
        }
        return [edit for edit in self.history.edits if edit.incident in begun]

    def answering(self, question: str) -> dict[str, Judgement]:
        """The incidents that give a cause, or for which another question's answer is yes."""
        answers = {id: each[question] for id, each in self.judgements.items() if question in each}
        return {id: said for id, said in answers.items() if said.answer not in (NO, NO_CAUSE)}

    @property
    def root_cause_share(self) -> Fraction | None:
        """Of the incidents whose text the feed gives."""
        given = len(self.answering("cause"))
        return Fraction(given, len(self.judgements)) if self.judgements else None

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
            "over_two_hours": sum(g.length > LONGEST_FAIR_SILENCE for _, g in self.silences),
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

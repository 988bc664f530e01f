"""What a vendor's status page showed in a period, and the figures that follow from it."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from probes.observation import Layer
from vendorwatch.compliance.status_comparison import Sighting
from vendorwatch.config.status_page import StatusPage
from vendorwatch.diligence.audit import figures
from vendorwatch.diligence.audit.judgements import NO, NO_CAUSE, Judgement
from vendorwatch.sla.spans import Span
from vendorwatch.status.history import History
from vendorwatch.status.incidents import Incident
from vendorwatch.status.layers import layers_hit, layers_named
from vendorwatch.status.versions import Edit

LISTED_APART = (Layer.COMPUTE, Layer.CONTROL_PLANE, Layer.DATA)


@dataclass(frozen=True)
class PastIncidents:
    vendor: str
    period: Span
    page: StatusPage
    history: History
    incidents: list[Incident]  # begun in the period, of every impact; no maintenance
    maintenances: int
    months: list[figures.Month]
    judgements: dict[str, dict[str, Judgement]]  # by incident and question, where there is text
    sightings: list[Sighting]

    @property
    def coverage(self) -> Fraction:
        return Fraction(self.history.covered.within(self.period).length, self.period.length)

    @property
    def durations(self) -> figures.Lengths:
        return figures.Lengths.from_start(self.incidents)

    @property
    def times_to_resolve(self) -> figures.Lengths:
        return figures.Lengths.from_first_post(self.incidents)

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
        found = [(each, gap) for each in self.incidents if (gap := figures.longest_silence(each))]
        return sorted(found, key=lambda pair: -pair[1].length)

    @property
    def long_silences(self) -> list[tuple[Incident, Span]]:
        return [
            (each, gap) for each, gap in self.silences if gap.length > figures.LONGEST_FAIR_SILENCE
        ]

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

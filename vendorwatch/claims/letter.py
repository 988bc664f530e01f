"""The words of a claim and of its retraction."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probes.observation import Outcome
from vendorwatch import words
from vendorwatch.claims.claim import Claim
from vendorwatch.compliance import Assessment
from vendorwatch.config.names import STATUS_PAGE
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import IMPORT_VANTAGE, Record
from vendorwatch.instants import SECOND, millis
from vendorwatch.sla.spans import Span
from vendorwatch.sla.statement import Outage
from vendorwatch.sla.values import ratio
from vendorwatch.status.incidents import Incident

_LISTED_OUTAGES = 60
_LISTED_DETAILS = 3


@dataclass(frozen=True)
class OutageAccount:
    span: Span
    downtime: int
    failures: int
    causes: list[str]
    request_ids: list[str]
    sandbox_ids: list[str]
    incidents: list[Incident]


def claim_letter(
    deployment: Deployment, id: str, assessment: Assessment, records: Mapping[str, list[Record]]
) -> tuple[str, str]:
    """The subject and the text."""
    statement = assessment.statement
    failures = sorted(
        (each for rows in records.values() for each in rows if each.judged == Outcome.FAILED),
        key=lambda each: each.at,
    )
    return _render(
        deployment,
        "claim.txt",
        assessment.vendor,
        id=id,
        assessment=assessment,
        statement=statement,
        terms=statement.terms,
        window=statement.window,
        is_open=deployment.now() < statement.window.end,
        now=deployment.now(),
        tier=statement.achieved is not None and statement.terms.tier_for(statement.achieved),
        outages=[
            _account(each, failures, assessment) for each in statement.outages[:_LISTED_OUTAGES]
        ],
        methods={name: _method(deployment, assessment, name, records[name]) for name in records},
        corrections=[
            each
            for source in assessment.sources.values()
            for each in source.corrections
            if each.span.overlaps(statement.window.span)
        ],
    )


def retraction_letter(deployment: Deployment, claim: Claim, reason: str) -> tuple[str, str]:
    return _render(deployment, "retraction.txt", claim.vendor, claim=claim, reason=reason)


def _account(outage: Outage, failures: list[Record], assessment: Assessment) -> OutageAccount:
    first, last = (bisect_left(failures, edge, key=lambda each: each.at) for edge in outage.span)
    own = [each for each in failures[first:last] if each.at in outage.counted]
    sources = assessment.sources.values()
    causes = Counter(each.cause for each in own if each.cause)
    causes.update(
        period.note
        for source in sources
        for period in source.periods
        if period.note and period.span.overlaps(outage.span)
    )
    return OutageAccount(
        outage.span,
        outage.counted.length,
        len(own),
        [cause for cause, _ in causes.most_common(_LISTED_DETAILS)],
        list(dict.fromkeys(each.request_id for each in own if each.request_id))[:_LISTED_DETAILS],
        list(dict.fromkeys(each.sandbox_id for each in own if each.sandbox_id))[:_LISTED_DETAILS],
        [each for s in sources for each in s.incidents if each.admitted.overlaps(outage.span)],
    )


def _method(
    deployment: Deployment, assessment: Assessment, name: str, records: list[Record]
) -> str:
    """How a series was measured, as its rows show and not as the config now has it."""
    if name == STATUS_PAGE:
        impacts = ", ".join(assessment.applied_terms[STATUS_PAGE]["impacts"])
        return f"the incidents on your own status page (impact: {impacts})"
    start, end = assessment.statement.window.span
    own = [each for each in records if start <= each.at < end]
    probed = [each for each in own if each.vantage != IMPORT_VANTAGE]
    probes = deployment.config.vendor(assessment.vendor).probes
    probe = probes.get(deployment.series_names[assessment.vendor].current(name))
    methods = []
    if probed:
        unchanged = probe and all(each.settings_hash == probe.settings_hash for each in probed)
        subject = f" ({deployment.scrubber.clean(probe.subject)})" if probe and unchanged else ""
        usual = Counter(each.every for each in probed).most_common(1)[0][0]
        methods.append(
            f"{words.plural(len(probed), 'check')}{subject}, every {words.length(usual)}"
        )
    if len(own) > len(probed):
        methods.append(f"{words.plural(len(own) - len(probed), 'check')} from our own monitoring")
    if assessment.sources[name].periods:
        methods.append("the outage records of our own monitoring")
    return "; ".join(methods) or "no records in this period"


def _render(deployment: Deployment, template: str, vendor: str, **values: Any) -> tuple[str, str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("vendorwatch.claims"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        percent=words.percent,
        length=words.length,
        moment=words.moment,
        plural=words.plural,
        line=words.one_line,
        ratio=ratio,
        millis=millis,
        seconds=lambda length: f"{length / SECOND:,.3f}".rstrip("0").rstrip("."),
    )
    text = environment.get_template(template).render(
        customer=deployment.config.customer,
        account=deployment.config.vendor(vendor).account,
        vendor=vendor,
        **values,
    )
    subject, _, body = text.partition("\n\n")
    return words.one_line(subject), body

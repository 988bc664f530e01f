"""Functions as earlier releases took their arguments. Only `vendorwatch_compat` refers to them."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, signature
from typing import Any

from probes.registry import profile_of, vendors
from vendorwatch.alerts import monitoring
from vendorwatch.claims import preparing
from vendorwatch.compliance import assessment, sources, termination, termination_alerts
from vendorwatch.compliance.window_terms import WindowTerms as BoundWindowTerms
from vendorwatch.contracts import evidence_gaps as gaps
from vendorwatch.contracts.replay import replayed
from vendorwatch.contracts.review import remarks_on
from vendorwatch.deployment import BoundContract, Deployment
from vendorwatch.diligence import canary_results
from vendorwatch.pipeline import fingerprints, passes
from vendorwatch.sla.measures import MEASURES
from vendorwatch.sla.terms import Clauses


def _unbound(function: Callable[..., Any], name: str = "name", settings: str = "") -> Any:
    """`function`, with a deployment, a vendor, and a name or settings for its bound contract."""
    leading = filter(None, ("deployment", "vendor", name, settings))
    first = [Parameter(each, Parameter.POSITIONAL_OR_KEYWORD) for each in leading]
    parameters = Signature([*first, *list(signature(function).parameters.values())[1:]])

    def call(*arguments: Any, **keywords: Any) -> Any:
        given = parameters.bind(*arguments, **keywords).arguments
        place = given.pop("deployment"), given.pop("vendor"), given.pop(name, "")
        if settings:
            return function(BoundContract(*place, given.pop(settings)), **given)
        return function(Deployment.contract(*place), **given)

    call.__signature__ = parameters  # type: ignore[attr-defined]
    return call


alert_on_termination = _unbound(termination_alerts.alert_on_termination)
alert_on_unfed_series = _unbound(monitoring.alert_on_unfed_evidence, "contract")
assess = _unbound(assessment.assess)
covered_layers = _unbound(gaps.covered_layers, "", "contract")
evidence_gaps = _unbound(gaps.evidence_gaps, "", "contract")
measure_contract = _unbound(passes.measure_contract)
measure_news = _unbound(passes.measure_changed)
prepare = _unbound(preparing.prepare_window, "contract")
prepare_contract = _unbound(passes.prepare_contract)
prepare_news = _unbound(passes.prepare_changed)
replay = _unbound(replayed, "name", "contract")
review = _unbound(remarks_on)
standings_of = _unbound(termination.standings_of)
validated_assessment = _unbound(preparing.assess_validated, "contract")
Visits = _unbound(fingerprints.Fingerprints)
windows_of = _unbound(passes.windows_of)
windows_with_evidence = _unbound(sources.windows_with_evidence, "", "contract")
WindowTerms = _unbound(BoundWindowTerms, "name", "contract")

MEASURE_KEYS = {name: set(measure.keys) for name, measure in MEASURES.items()}
PRESETS = {n: p.status_page for n in vendors() if (p := profile_of(n)) and p.status_page}


def assess_all(deployment: Deployment, wanted: Iterable[tuple[str, str, Any]]) -> Any:
    return [assess(deployment, *each) for each in wanted]


def chosen_contracts(deployment: Deployment, vendor: str | None, name: str | None) -> Any:
    return [(each.vendor, each.name, each.settings) for each in deployment.contracts(vendor, name)]


def measured(deployment: Deployment, vendor: str, kind: str, key: str) -> Any:
    return canary_results.measured(deployment, vendor, key)


def fewest_samples(terms: Clauses) -> int:
    return terms.measured_as.fewest_samples(terms)


def read_uptime(terms: Clauses, frame: Any, series: Any) -> Any:
    return MEASURES["uptime"].read(terms, frame, series, {})


def read_error_rate(terms: Clauses, frame: Any, stated: Any, counts: Any) -> Any:
    return MEASURES["error_rate"].read(terms, frame, stated, counts)


def read_ratio(terms: Clauses, frame: Any, counts: Any) -> Any:
    return terms.measured_as.read(terms, frame, {}, counts)

"""Why a claim waits for a person, whatever its deadline."""

from collections.abc import Iterator

from sqlalchemy import select

from probes.observation import Outcome
from vendorwatch.claims.claim import ASKED_FOR, SYSTEM, Claim, Purpose, State
from vendorwatch.claims.filing_policy import contract_of
from vendorwatch.claims.store import claims_and_notices, history_of, of_the_same_window
from vendorwatch.compliance.assessment import Assessment
from vendorwatch.deployment import BoundContract, Deployment
from vendorwatch.ledger.schema import observations
from vendorwatch.sla.spans import Spans


def reasons_to_wait(deployment: Deployment, assessment: Assessment, claim: Claim) -> list[str]:
    statement = assessment.statement
    bound = deployment.contract(assessment.vendor, assessment.contract)
    contract = bound.settings
    first = deployment.first_seen[assessment.vendor, assessment.contract]
    first_day = statement.window.first_day
    backdated = first.starts and max(first_day, contract.starts or first_day) < first.starts
    unproven = " and ".join(_series_that_never_worked(deployment, assessment))
    unconfirmed = f" ({', '.join(contract.unverified)})" if contract.unverified else ""
    strays = " and ".join(_series_of_other_layers(bound, assessment))
    reasons: dict[str, object] = {
        "the contract requires approval": contract.filing
        and contract.filing.approval == "required",
        "its window closed before vendorwatch first saw the contract, so it may have been "
        "claimed already": statement.window.end <= first.at,
        "a config edit moved the start of the contract back": backdated,
        f"the terms are unverified{unconfirmed}": not statement.terms.verified,
        "downtime is uncorroborated, so our own network could explain it": statement.uncorroborated,
        f"downtime comes from {strays}, on a layer that the contract does not cover": strays,
        f"{unproven} has never once had an answer, so its settings may be wrong": unproven,
    }
    if claim.kind is not Purpose.NOTICE:
        notices = of_the_same_window(deployment.ledger, claim, Purpose.NOTICE)
        under_way = (*ASKED_FOR, State.DRAFT, State.APPROVED)
        unsent = [each.id for each in notices if each.covers and each.state not in under_way]
        doubles = " and ".join(_claimed_under_another_name(deployment, claim))
        missing = " and ".join(contract.missing_details)
        reasons |= {
            f"`details` lacks {missing}, for which the vendor can deny it": missing,
            f"{doubles} already asked for some of these outages": doubles,
            "it had expired or been withdrawn": _was_given_up(deployment, claim),
            "an incident is still open": assessment.has_open_incident,
            "a config edit changed the amount": assessment.moved_by_edit,
            "the terms changed within the window": contract.changes_within(statement.window),
            str(statement.award.undetermined): statement.award.undetermined,
            f"the terms allow only one of this and {claim.excluded_by}": claim.excluded_by,
            f"the vendor has not had {' and '.join(unsent)}": unsent,
            **dict.fromkeys(statement.doubts, True),
        }
    return [reason for reason, applies in reasons.items() if applies]


def _claimed_under_another_name(deployment: Deployment, claim: Claim) -> Iterator[str]:
    """Filings whose contract has since been renamed, or given another kind of window.

    For a claim that has come back after a retraction, its own supplements too.
    """
    covered = Spans(claim.covers)
    for other in claims_and_notices(deployment.ledger, vendor=claim.vendor):
        was_asked = other.state in (*ASKED_FOR, State.DENIED) and other.kind is not Purpose.NOTICE
        is_orphan = other.root_id != claim.root_id and contract_of(deployment, other) is None
        same_time = other.window_start < claim.window_end and claim.window_start < other.window_end
        overlaps = same_time and (not covered or covered & Spans(other.covers))
        is_own = other.kind is Purpose.SUPPLEMENT and other.root_id == claim.id
        if was_asked and (is_own or (is_orphan and overlaps)):
            yield other.id


def _was_given_up(deployment: Deployment, claim: Claim) -> bool:
    return any(
        event.action == "expired" or (event.action == "withdrawn" and event.author != SYSTEM)
        for event in history_of(deployment.ledger, claim.id)
    )


def _series_that_never_worked(deployment: Deployment, assessment: Assessment) -> Iterator[str]:
    """A wrong address fails just as an outage does, and the controls bear it out."""
    start, end = assessment.statement.window.span
    for name, source in assessment.sources.items():
        failing = {r.stream for r in source.rollups if r.counts.get(Outcome.FAILED)}
        for stream in failing:
            hashes = select(observations.c.settings_hash).where(stream.matches(observations))
            unanswered = hashes.filter_by(corroborated=True).where(
                observations.c.at.between(start, end)
            )
            if any(
                not deployment.ledger.first(
                    hashes.filter_by(outcome=Outcome.OK, settings_hash=used).limit(1)
                )
                for (used,) in deployment.ledger.rows(unanswered.distinct())
            ):
                yield name
                break


def _series_of_other_layers(contract: BoundContract, assessment: Assessment) -> Iterator[str]:
    statement = assessment.statement
    if not (statement.terms.measured_as.times_checks and statement.terms.layers):
        return
    down = Spans.union(outage.counted for outage in statement.outages)
    for name, source in assessment.sources.items():
        probe = contract.probe_for(name)
        if probe and probe.main_layer not in statement.terms.layers and source.timeline.down & down:
            yield name

"""Which days' raw rows may leave the ledger under `storage.keep_observations`."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import exists, func, select

from vendorwatch.archive.pruning import IS_FINISHED_WITH, Pruner
from vendorwatch.claims.claim import UNFILED, UNSETTLED, Purpose, State
from vendorwatch.claims.store import claims_and_notices
from vendorwatch.clock import needs_a_trusted_clock
from vendorwatch.compliance.sources import widest_reach
from vendorwatch.config.contract import Contract
from vendorwatch.deployment import BoundContract, Deployment
from vendorwatch.evidence.observations import CONTROLS, Stream
from vendorwatch.evidence.pruned_days import place_of
from vendorwatch.evidence.rollups import rollups_over
from vendorwatch.evidence.utc_days import days_over, span_of_day, with_margins
from vendorwatch.ledger.schema import days, pruned
from vendorwatch.sla.spans import Span, Spans
from vendorwatch.sla.windows import Window
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.instants import DAY, date_of, millis


@dataclass
class Pruning:
    """What a pass did."""

    rows: int = 0
    kept_for: set[str] = field(default_factory=set)  # what holds days that are old enough to go
    problems: list[str] = field(default_factory=list)


@needs_a_trusted_clock(lambda budget=None: Pruning())  # or any deadline could look past
def prune_observations(deployment: Deployment, budget: timedelta | None = None) -> Pruning:
    """Oldest first. What is left when the budget runs out waits for the next pass."""
    keep, ledger, done = deployment.config.storage.keep_observations, deployment.ledger, Pruning()
    if keep is None or deployment.why_not_from_here:  # the archive is not a copy's to rely on
        return done
    began, pruner = time.monotonic(), Pruner(ledger, place_of(deployment))
    for stream, day in _free_days(deployment, (deployment.now() - millis(keep)) // DAY, done):
        try:
            done.rows += pruner.prune(stream, day)
        except Unavailable as problem:
            done.problems.append(str(problem))
        if budget is not None and time.monotonic() - began >= budget.total_seconds():
            break
    return done


def _free_days(deployment: Deployment, before: int, done: Pruning) -> Iterator[tuple[Stream, int]]:
    """Of the config's vendors only: the deadlines of one that has left it cannot be known."""
    ledger = deployment.ledger
    is_pruned = exists().where(
        pruned.c.finished, *(pruned.c[column.name] == column for column in days.primary_key)
    )
    old = (days.c.day < before) & ~is_pruned
    for vendor in (*deployment.config.vendors, CONTROLS):
        own = old & ledger.of_vendor(days, vendor)
        first = ledger.value(select(func.min(days.c.day)).where(own))
        if first is None:
            continue
        # What the controls showed is noted in each failure, so no claim needs their own rows.
        holds = defaultdict(list) if vendor == CONTROLS else _holds(deployment, vendor, first)
        columns = (days.c.day, days.c.series, days.c.vantage, days.c.vendor, IS_FINISHED_WITH)
        query = select(*columns).where(own).order_by(*columns)
        for day, series, vantage, stored_as, is_ready in ledger.rows(query):
            reasons = {why for why, held in (*holds[None], *holds[series]) if day in held}
            done.kept_for |= reasons
            if not reasons:
                if not is_ready:
                    _roll_up_if_possible(deployment, vendor, series, day, done)
                yield Stream(stored_as, series, vantage), day


def _roll_up_if_possible(
    deployment: Deployment, vendor: str, series: str, day: int, done: Pruning
) -> None:
    try:
        rollups_over(deployment.ledger, vendor, span_of_day(day), [series])
    except Unavailable as problem:
        done.problems.append(str(problem))


def _holds(
    deployment: Deployment, vendor: str, first_day: int
) -> dict[str | None, list[tuple[str, range]]]:
    """Each reason with the days that it holds, by series. Those under None hold every series."""
    holds: dict[str | None, list[tuple[str, range]]] = defaultdict(list)
    contracts = {each.name: each for each in deployment.contracts(vendor)}
    for contract in contracts.values():
        for window in _claimable_windows(deployment, contract.settings, first_day):
            held = _days_behind(_reach(contract, window))
            for series in set(contract.stored_series):
                holds[series].append((f"{contract} {window.label}", held))
    for claim in claims_and_notices(deployment.ledger, vendor=vendor):
        # A notice is never settled: once it has arrived, its claim holds the evidence.
        is_notice = claim.kind is Purpose.NOTICE
        holding = (*UNFILED, State.UNCERTAIN) if is_notice else UNSETTLED
        if claim.state in holding:
            # Its contract may have been edited or removed since, so it holds every series.
            reaches = [Span(claim.window_start - 1, claim.window_end + 1)]
            if present := contracts.get(claim.contract):
                window = present.settings.window_of_month(claim.first_day)
                reaches.append(_reach(present, window))
            holds[None] += ((claim.id, _days_behind(each)) for each in Spans(reaches))
    return holds


def _claimable_windows(
    deployment: Deployment, contract: Contract, first_day: int
) -> Iterator[Window]:
    """Those that are open, or for which a breach found today could still be claimed."""
    today = date_of(deployment.now(), contract.zone)
    window = contract.window_holding(date_of((first_day - 2) * DAY, contract.zone))
    while window.first_day <= today:
        terms, last_day = contract.version_in(window), window.last_day
        if terms.deadline:
            steps = filter(None, (terms.deadline, terms.deadline.notice))
            last_day = max(s.day_from(window, last_day, terms.deadline.holidays) for s in steps)
        never_expires = terms.credits and not terms.deadline
        if contract.in_force(window).length and (never_expires or today <= last_day):
            yield window
        window = contract.window_holding(window.day_after)


def _reach(contract: BoundContract, window: Window) -> Span:
    evidence, terms = contract.settings.evidence, contract.settings.terms_in(window)
    page = contract.status_page
    return widest_reach(contract.deployment, contract.vendor, evidence, terms, window, page)


def _days_behind(reach: Span) -> range:
    """Those whose rows go into a bundle: every day that is reached, and its margins."""
    reached = days_over(reach)
    return days_over(with_margins(Span(reached.start * DAY, reached.stop * DAY)))

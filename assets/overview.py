"""The overview: all that is wrong or waits for a person, on one page."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import dagster as dg

from assets.claim_page import claim_line, waiting_lines
from assets.freshness import longest_gaps
from assets.markup import (
    GREEN_DOT,
    GREY_DOT,
    LINE_BREAK,
    RED_DOT,
    YELLOW_DOT,
    link,
    quoted,
    section,
    text,
)
from assets.metadata import GREEN, GREY, RED, Metadata, badge, present, table
from assets.pages import verdict, version_of
from assets.resources import DeploymentResource
from assets.statement_page import breach_line
from probes.observation import Outcome
from vendorwatch.claims.attention import is_open, why_it_needs_a_person
from vendorwatch.claims.store import claims_and_notices
from vendorwatch.compliance.health import VendorDay, vendor_day
from vendorwatch.config.loading import config_problem
from vendorwatch.deployment import Deployment
from vendorwatch.pipeline.standing import Standing, standing_of
from vendorwatch.report.publishing import report_url
from vendorwatch.util import asset_keys
from vendorwatch.util.formatting import length, moment, plural
from vendorwatch.util.instants import DAY, HOUR, SECOND, Instant, date_of, millis
from vendorwatch.watch.current_state import SeriesState, states_of
from vendorwatch.watch.own_health import own_health
from vendorwatch.watch.traffic.state import TrafficState, traffic_of

LastEvents = dict[dg.AssetKey, dg.EventLogEntry]
State = SeriesState | TrafficState

KEY = dg.AssetKey(asset_keys.OVERVIEW)
_NAMED_SERIES = 4
_LISTED_CAUSES = 3
_NO_CAUSE = "no cause was recorded"
_CHECKS = {
    "failing_probes": "Fails while a probe or real traffic is failing.",
    "open_breaches": "Fails for a breach in any window, until its claim is settled.",
    "waiting_claims": "Fails while a claim needs a person or cannot be sent.",
    "own_troubles": "Fails if the config is broken, a job has stalled or an alert is stuck.",
}


def overview_asset(others: Collection[dg.AssetKey]) -> dg.AssetsDefinition:
    """`others` are the assets whose runs it expects."""

    @dg.asset(
        key=KEY,
        group_name=asset_keys.PREFIX,
        description=f"What is failing, breached or waiting. "
        f"{link('Read it under Events', asset_keys.overview_page())}, where it updates by itself.",
        check_specs=[
            dg.AssetCheckSpec(name, asset=KEY, description=d) for name, d in _CHECKS.items()
        ],
    )
    def overview(
        context: dg.AssetExecutionContext, vendorwatch: DeploymentResource
    ) -> Iterator[Any]:
        with vendorwatch.opened() as deployment:
            standings = [standing_of(each) for each in deployment.contracts()]
            view = Overview(deployment, standings, last_events(context.instance, others))
            checks = [dg.AssetCheckResult(**each) for each in view.checks()]
            yield dg.MaterializeResult(metadata=view.metadata(), check_results=checks)

    return overview


def last_events(instance: dg.DagsterInstance, keys: Collection[dg.AssetKey]) -> LastEvents:
    entries = (record.asset_entry for record in instance.get_asset_records(list(keys)))
    return {
        each.asset_key: each.last_materialization for each in entries if each.last_materialization
    }


class Overview:
    def __init__(
        self,
        deployment: Deployment,
        standings: list[Standing],
        last: LastEvents,
    ) -> None:
        self._deployment, self._last = deployment, last
        self.now = deployment.now()
        claims = claims_and_notices(deployment.ledger)  # some may have lost their contract
        self.waiting = waiting_lines(deployment, claims, dated=True)
        self.under_way = [
            claim_line(deployment, each)
            for each in claims
            if is_open(each) and not why_it_needs_a_person(deployment, each)
        ]
        breaches = [each for standing in standings for each in standing.open_breaches]
        self.breaches = sorted(breaches, key=lambda each: each.window.first_day, reverse=True)
        self.states = {name: states_of(deployment, name) for name in deployment.config.vendors}
        self.traffic = {name: traffic_of(deployment, name) for name in deployment.config.vendors}
        self.days: dict[str, VendorDay] = {}  # by vendor, if they were read beforehand

    def read_day(self, vendor: str) -> VendorDay:
        """The slow part, since it rolls up each series' new observations."""
        return vendor_day(self._deployment, vendor, self.now // DAY)

    @property
    def money_gist(self) -> str:
        """Changes with a claim or a breach, but not as an outage lengthens."""
        breaches = [
            (str(e.contract), e.window.label, e.why_the_breach_is_open) for e in self.breaches
        ]
        return version_of(self.waiting, self.under_way, breaches)

    @property
    def gist(self) -> str:
        """Of all but the vendors' health."""
        config, today = self._deployment.config, self.now // DAY
        frame = [list(config.vendors), today, report_url(self._deployment)]
        return version_of(self.money_gist, self._own_troubles, frame)

    @property
    def failing_vendors(self) -> list[str]:
        return [name for name in self.states if self._failing_of(name)]

    @property
    def is_in_doubt(self) -> bool:
        is_quiet = any(not each.is_current for own in self.states.values() for each in own)
        return is_quiet or bool(self._own_troubles)

    def health_gist(self, vendor: str) -> str:
        """Without causes, which may differ with every attempt."""
        outcomes = [(each.name, each.outcome) for each in self._telling(vendor)]
        return version_of(outcomes, self.now // DAY)

    def metadata(self) -> Metadata:
        eventful, calm = [], []
        for vendor, (dot, words) in self._today.items():
            line = f"{dot} {self._day_link(vendor)}"
            if dot == GREEN_DOT:
                calm.append(f"{line} ({words})" if words else line)
            else:
                eventful.append(f"{line}: {words}")
        sections = {
            **section("summary", [self._headline]),
            **section("vendorwatch", self._own_troubles),
            **section("failing now", self._failing),
            **section("needs a person", self.waiting),
            **section("breaches", map(breach_line, self.breaches)),
            **section("today", eventful),
            **section("no failure today", calm, " · "),
            **section("claims under way", self.under_way),
            **section("more", self._further_pages(), " · "),
        }
        return sections | {"version": version_of({k: v.value for k, v in sections.items()})}

    def checks(self) -> list[dict[str, Any]]:
        breaches = list(map(breach_line, self.breaches))
        troubles = (self._failing, breaches, self.waiting, self._own_troubles)
        return [verdict(name, KEY, each) for name, each in zip(_CHECKS, troubles, strict=True)]

    def day_event(self, vendor: str) -> dg.AssetObservation:
        """For the day's page, to which an outage's alert leads sooner than a run can draw it."""
        dot, words = self._today[vendor]
        rows = [each.to_json() for each in sorted(self.states[vendor], key=_is_ok)]
        traffic = [each.to_json() for each in self.traffic[vendor]]
        metadata = {
            **section("failing now", self._failing_of(vendor)),
            **section("so far", [f"{dot} {words or 'no failure'}"]),
            "probes": table(rows) if rows else None,
            "traffic": table(traffic) if traffic else None,
        }
        key, day = asset_keys.daily_health(vendor), str(date_of(self.now))
        return dg.AssetObservation(key, partition=day, metadata=present(metadata))

    @property
    def _headline(self) -> str:
        failing = len(self.failing_vendors)
        waiting, breaches = len(self.waiting), len(self.breaches)
        counted = {
            f"{plural(failing, 'vendor')} failing": failing,
            f"{plural(waiting, 'claim')} waiting for a person": waiting,
            f"{breaches} open {'breach' if breaches == 1 else 'breaches'}": breaches,
            "vendorwatch itself needs attention": self._own_troubles,
        }
        states = [each for vendor in self.states for each in self._telling(vendor)]
        if found := [words for words, count in counted.items() if count]:
            sign, words = badge("Needs attention", RED), ", ".join(found)
        elif not self.states:
            sign, words = badge("No vendors", GREY), "Add one to the config."
        elif states and all(map(_is_ok, states)):
            sign, words = badge("All is well", GREEN), "Every series is ok, with no open breach."
        else:
            sign, words = badge("Not all is known", GREY), "No failure or open breach is seen now."
        return f"{sign.value}{LINE_BREAK}**{words}**"

    @property
    def _failing(self) -> list[str]:
        return [line for name in self.states for line in self._failing_of(name)]

    def _telling(self, vendor: str) -> list[State]:
        """A series with no requests lately leaves nothing in doubt."""
        return [*self.states[vendor], *(each for each in self.traffic[vendor] if not each.is_idle)]

    def _failing_of(self, vendor: str) -> list[str]:
        """A few lines at most, so that one vendor's outage leaves the claims in sight."""
        by_cause = defaultdict(list)
        for each in self._telling(vendor):
            if each.outcome == Outcome.FAILED:
                by_cause[each.cause or _NO_CAUSE].append(each)
        groups = list(by_cause.items())
        lines = [
            f"{RED_DOT} {self._day_link(vendor)} {_names(each.name for each in failed)} "
            f"since {self._time(min(each.since or self.now for each in failed))}: {quoted(cause)}"
            for cause, failed in groups[:_LISTED_CAUSES]
        ]
        if rest := [each.name for _, failed in groups[_LISTED_CAUSES:] for each in failed]:
            lines.append(f"{RED_DOT} {self._day_link(vendor)} {_names(rest)}: other causes")
        return lines

    @cached_property
    def _today(self) -> dict[str, tuple[str, str]]:
        return {vendor: self._today_of(vendor) for vendor in self.states}

    def _today_of(self, vendor: str) -> tuple[str, str]:
        """A dot and words. The words do not change while all is well."""
        day, states = self.days.get(vendor) or self.read_day(vendor), self._telling(vendor)
        failing = [each.name for each in states if each.outcome == Outcome.FAILED]
        failed = dict.fromkeys([*failing, *(each.series for each in day.failed)])
        unseen = [each for each in states if each.outcome == Outcome.UNKNOWN]
        if not (states or day.series):
            return GREY_DOT, "no probes, and no evidence of today"
        if not (failed or unseen):
            return GREEN_DOT, f"{day.unknown // HOUR} h unknown" if day.unknown >= HOUR else ""
        words, down = [], day.measured.down.length
        if failed:
            words.append(f"{_names(failed)} failed" + (f", {length(down)} down" if down else ""))
        if unseen:
            cause = quoted(unseen[0].cause or _NO_CAUSE, 100)
            words.append(f"no verdict on {_names(each.name for each in unseen)}: {cause}")
        elif states and not failing:
            words.append("ok now")
        return RED_DOT if failing else YELLOW_DOT if failed else GREY_DOT, "; ".join(words)

    @cached_property
    def _own_troubles(self) -> list[str]:
        deployment, troubles = self._deployment, []
        path, needs = deployment.config_path, deployment.loaded.needs
        if problem := config_problem(path, deployment.folders.state, needs):
            config = link("The config", asset_keys.page(asset_keys.CONFIG))
            cause = quoted(deployment.scrubber.clean(problem), 400)
            troubles.append(f"{config} is broken, so the last good one is in force: {cause}")
        health = own_health(deployment)
        # A watch that is only just starting is no trouble, and its vendors show as not probed yet.
        has_begun = any(each.latest for own in self.states.values() for each in own)
        if not any(each.before.looked_at for own in self.traffic.values() for each in own):
            health = replace(health, unfollowed=[])
        troubles += [
            text(each[0].upper() + each[1:])
            for each in health.troubles
            if has_begun or not health.unwatched
        ]
        gaps = longest_gaps(deployment.config)
        stalled = sorted(
            (round(event.timestamp * SECOND), key)
            for key, event in self._last.items()
            if key in gaps and self.now - event.timestamp * SECOND > millis(gaps[key])
        )
        if stalled:
            since, key = stalled[0]
            oldest = link("/".join(key.path[1:]), asset_keys.page(list(key.path)))
            others = f", and {plural(len(stalled) - 1, 'more asset')} too" if stalled[1:] else ""
            troubles.append(f"{oldest} has stalled since {self._time(since)}{others}")
        return [f"{RED_DOT} {each}" for each in troubles]

    def _further_pages(self) -> Iterator[str]:
        yield link("Report", report_url(self._deployment) or asset_keys.page(asset_keys.REPORT))
        yield link("Alerts", f"{asset_keys.page(asset_keys.ALERTS)}?view=events")
        yield link("Asset graph", "/asset-groups")

    def _day_link(self, vendor: str) -> str:
        return link(vendor, asset_keys.day_page(vendor, self.now))

    def _time(self, instant: Instant | None) -> str:
        return moment(instant or self.now).removeprefix(f"{date_of(self.now)} ")


def _is_ok(state: State) -> bool:
    return state.outcome == Outcome.OK


def _names(names: Iterable[str]) -> str:
    series = list(names)
    more = len(series) - _NAMED_SERIES
    return text(", ".join(series[:_NAMED_SERIES])) + (f" and {more} more" if more > 0 else "")

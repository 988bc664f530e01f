"""Keeps the overview and the pages of statements and claims in step with the ledger, with no run.

Dagster never deletes an event that belongs to no run, so one is written only for a change.
"""

from collections.abc import Collection

import dagster as dg
from sqlalchemy import func, select

from assets import names
from assets.overview import Overview, last_events
from assets.resources import DeploymentResource
from sensors.contract_pages import ContractPages, Known
from sensors.definition import Sensor, sensor
from sensors.overview import Allowance, OverviewKeeper
from sensors.runs import is_under_way
from vendorwatch.claims.sending import CLAIMS
from vendorwatch.deployment import Deployment
from vendorwatch.ledger import schema
from vendorwatch.outbox import State
from vendorwatch.pipeline.standing import standing_of
from vendorwatch.util.instants import MINUTE, SECOND, Instant, millis

# For what leaves no mark, such as a probe that goes quiet, and one that speaks again.
_LOOK_ANYWAY_AFTER, _LOOK_IN_DOUBT_AFTER = MINUTE, 10 * SECOND
_LONGEST_RUN_SECONDS = 600


def pages_sensor(keys: Collection[dg.AssetKey]) -> Sensor:
    """`keys` are those of the assets that have runs."""
    # Not in the cursor, of which Dagster stores a copy with every tick.
    memory = _Memory(keys)

    @sensor(
        job_name=names.REPORT,
        minimum_interval_seconds=9,  # Dagster looks every 5 s, and would often miss a round 10
        description="Keeps the overview and the claims up to date, and starts an early report.",
    )
    def vendorwatch_pages(
        context: dg.SensorEvaluationContext, vendorwatch: DeploymentResource
    ) -> dg.SensorResult:
        with vendorwatch.opened(delivering=False) as deployment:
            memory.catch_up(deployment, context)
            if memory.wants_a_report(context, deployment.now()):
                return dg.SensorResult([dg.RunRequest()], cursor=memory.money)
        return dg.SensorResult(skip_reason="No run is needed.")

    return vendorwatch_pages


class _Memory:
    def __init__(self, keys: Collection[dg.AssetKey]) -> None:
        self.money: str | None = None
        self._known, self._overview = Known(keys), OverviewKeeper()
        self._mark: object = None
        self._looked_at = self._rest = 0
        # Enough for a claim to go from draft to paid in one sitting.
        self._reports = Allowance(10, 15 * MINUTE)

    def catch_up(self, deployment: Deployment, context: dg.SensorEvaluationContext) -> None:
        mark, now = _mark_of(deployment), deployment.now()
        if mark == self._mark and 0 <= now - self._looked_at < self._rest:
            return
        instance = context.instance  # only now, since opening it costs more than all the above
        last = last_events(instance, self._known.keys)
        standings = [standing_of(each) for each in deployment.contracts()]
        pages = ContractPages(deployment, instance, last, self._known)
        try:
            view = Overview(deployment, standings, last)
            self.money = view.money_gist
            self._rest = _LOOK_IN_DOUBT_AFTER if view.is_in_doubt else _LOOK_ANYWAY_AFTER
            self._overview.show(instance, view, millis(deployment.config.dagster.measure_every))
        finally:
            pages.show(standings)
        is_behind = pages.is_behind or self._overview.is_behind
        self._mark, self._looked_at = None if is_behind else mark, now

    def wants_a_report(self, context: dg.SensorEvaluationContext, now: Instant) -> bool:
        """At the start, and when a breach or a claim has changed. The schedule does the rest."""
        return (
            context.cursor != self.money
            and not is_under_way(context.instance, names.REPORT, _LONGEST_RUN_SECONDS)
            and self._reports.take(now)
        )


def _mark_of(deployment: Deployment) -> object:
    """Cheap to read, and changes with all that should show at once."""
    ledger, outbox, path = deployment.ledger, schema.outbox, deployment.config_path
    news = (schema.alerts, schema.claim_events, schema.confirmations, schema.outage_tickets)
    unsent = select(outbox.c.key, outbox.c.problem).filter_by(state=State.PENDING, channel=CLAIMS)
    return (
        [ledger.value(select(func.max(table.c.id))) for table in news],
        {row[:3]: row.state["outcome"] for row in ledger.rows(select(schema.series_states))},
        {row[:2]: row.state["outcome"] for row in ledger.rows(select(schema.traffic))},
        set(ledger.rows(unsent)),
        path.exists() and path.stat().st_mtime_ns,
    )

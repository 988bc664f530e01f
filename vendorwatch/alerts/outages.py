"""Following each series from observation to observation, to say when it fails and recovers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from probes.observation import Outcome
from probes.probe import Probe
from vendorwatch import asset_keys
from vendorwatch.alerts.alert import Alert, Kind, raise_alert
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.ledger import upsert
from vendorwatch.evidence.observations import Record, Stream
from vendorwatch.evidence.schema import series_states
from vendorwatch.instants import HOUR, MINUTE, Instant
from vendorwatch.words import length, moment, plural

_THREAD_LIFE = 30 * MINUTE  # a failure this soon after a recovery belongs to the same thread
_STEADY_CHECKS = 10


@dataclass
class SeriesState:
    """Kept in the ledger, so that a restart repeats no alert and loses none."""

    outcome: str | None = None
    since: Instant = 0  # of that outcome
    failures: int = 0  # in a row, as are unknowns; neither counts past the alert
    unknowns: int = 0
    first_failure: Instant = 0
    down: bool = False
    changed_at: Instant = 0  # when `down` last changed
    thread: str | None = None
    opened_at: Instant = 0
    relapses: int = 0
    quiet: bool = False  # flapping: changes go untold until the series is steady


def state_key(deployment: Deployment, stream: Stream) -> Stream:
    names = deployment.series_names.get(stream.vendor)
    return stream._replace(series=names.all_of(stream.series)[0]) if names else stream


def follow_series(
    deployment: Deployment, connection: Connection, records: Sequence[Record]
) -> None:
    query = select(series_states).where(
        series_states.c.vendor.in_({record.vendor for record in records})
    )
    stored = {Stream(*row[:3]): row.state for row in connection.execute(query)}
    states: dict[Stream, SeriesState] = {}
    for record in records:
        key = state_key(deployment, record.stream)
        state = states.setdefault(key, SeriesState(**stored.get(key, {})))
        if record.outcome != state.outcome:
            state.outcome, state.since = record.outcome, record.at
        if vendor := deployment.config.vendors.get(record.vendor):
            follower = _Follower(deployment, vendor.probes[record.series], state, record)
            for alert in follower.alerts():
                raise_alert(deployment, alert, connection)
    for key, state in states.items():
        if asdict(state) != stored.get(key):
            upsert(connection, series_states, **key._asdict(), state=asdict(state))


class _Follower:
    def __init__(
        self, deployment: Deployment, probe: Probe, state: SeriesState, record: Record
    ) -> None:
        self._probe, self._state, self._record = probe, state, record
        self._name = f"{record.vendor} {record.series}"
        if record.vantage != deployment.config.vantage:
            self._name += f" (from {record.vantage})"

    def alerts(self) -> Iterator[Alert]:
        state, record = self._state, self._record
        if record.outcome == Outcome.UNKNOWN:
            yield from self._on_unknown()
            return
        state.unknowns = 0
        yield from self._on_failure() if record.outcome == Outcome.FAILED else self._on_success()
        steady = min(_STEADY_CHECKS * record.every * state.relapses, _THREAD_LIFE)
        if state.quiet and record.at - state.changed_at >= steady:
            state.quiet = False
            yield self._outage("is still failing") if state.down else self._recovery()

    def _on_unknown(self) -> Iterator[Alert]:
        state, record = self._state, self._record
        if state.unknowns >= self._probe.alert_after:
            return
        state.unknowns += 1
        if state.unknowns == self._probe.alert_after:
            # One fault of ours blinds many series at once, and that is worth one message.
            our_network = record.corroborated is False
            scope = "network" if our_network else record.vendor
            yield self._alert(
                Kind.BLIND,
                "Monitoring is blind: our network is down"
                if our_network
                else f"Monitoring is blind for {self._name}",
                f"Since {moment(state.since)}, {self._name} gives no verdict: {record.cause}",
                "Fix the cause on our side. Until then this time is unknown and cannot be claimed.",
                key=f"blind/{record.vantage}/{scope}/{record.at // HOUR}",
            )

    def _on_failure(self) -> Iterator[Alert]:
        state, record = self._state, self._record
        if lost := record.measured.get("lost"):
            yield self._alert(
                Kind.DATA_LOST,
                f"{record.vendor} lost data",
                f"At {moment(record.at)}, {self._name} lost {plural(lost, 'checkpoint')} that had "
                f"been acknowledged.{self._ids()}",
                "Do not rely on this storage to survive a crash, and send the vendor these ids.",
                key=f"data_lost/{'/'.join(record.stream)}/{record.at // HOUR}",
            )
        if not state.failures:
            state.first_failure = record.at
        state.failures = min(state.failures + 1, self._probe.alert_after)
        if state.down or state.failures < self._probe.alert_after:
            return
        relapse = state.thread and (state.quiet or record.at - state.changed_at < _THREAD_LIFE)
        state.down, state.changed_at = True, state.first_failure
        if not relapse:
            state.thread, state.relapses, state.opened_at = None, 0, state.first_failure
            opening = self._outage("is failing")
            state.thread = opening.key
            yield opening
        elif not state.quiet:
            state.quiet, state.relapses = True, state.relapses + 1
            yield self._outage("is failing again", " Further flaps go untold until it is steady.")

    def _on_success(self) -> Iterator[Alert]:
        state = self._state
        state.failures = 0
        if state.down:
            state.down, state.changed_at = False, self._record.at
            if not state.quiet:
                yield self._recovery()

    def _outage(self, verb: str, note: str = "") -> Alert:
        record = self._record
        layer = (record.layer or "").replace("_", " ")
        witness = {
            True: " The controls answered, so it is not our network.",
            False: " No controls are set, so it could be our network.",
            None: "",
        }[record.corroborated]
        return self._alert(
            Kind.OUTAGE,
            f"{self._name} {verb}",
            f"Since {moment(self._state.changed_at)}, in the {layer} layer, at the stage "
            f"{record.stage}: {record.cause}.{witness}{self._ids()}{note}",
            "See `vendorwatch now` for the other layers, and open a ticket with the vendor.",
            thread=self._state.thread,
        )

    def _recovery(self) -> Alert:
        state = self._state
        return self._alert(
            Kind.RECOVERED,
            f"{self._name} has recovered",
            f"Healthy since {moment(state.changed_at)}, "
            f"{length(state.changed_at - state.opened_at)} after the first failure.",
            "Nothing to do. `vendorwatch sla` shows what it cost the budget.",
            thread=state.thread,
        )

    def _ids(self) -> str:
        ids = {"Request": self._record.request_id, "Sandbox": self._record.sandbox_id}
        return "".join(f" {what} {value}." for what, value in ids.items() if value)

    def _alert(
        self,
        kind: Kind,
        title: str,
        detail: str,
        action: str,
        key: str = "",
        thread: str | None = None,
    ) -> Alert:
        record = self._record
        key = key or f"{kind}/{'/'.join(record.stream)}/{record.at}"
        page = asset_keys.page(asset_keys.canary(record.vendor))
        return Alert(key, kind, title, detail, action, record.vendor, page, thread)

"""Importing one file into one series: all of it, or nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import insert

from probes.observation import Outcome
from vendorwatch.config.names import STATUS_PAGE, checked_name
from vendorwatch.deployment import Deployment
from vendorwatch.errors import InputError
from vendorwatch.evidence.imports.checks import intervals_from_gaps, outcome_of
from vendorwatch.evidence.imports.table import Table, read_table
from vendorwatch.evidence.observations import IMPORT_VANTAGE, Record, Stream, records_of, store
from vendorwatch.evidence.periods import Period, store_periods
from vendorwatch.evidence.schema import imports
from vendorwatch.files import MEGABYTE, decode, read_bytes
from vendorwatch.hashing import sha256
from vendorwatch.instants import CLOCK_SKEW, Instant, iso, millis
from vendorwatch.sla.checks import SPARSEST_INTERVAL
from vendorwatch.sla.spans import Span
from vendorwatch.sla.windows import Window
from vendorwatch.times import DateOrder, TimeReader, date_order_shown_by
from vendorwatch.words import one_line, plural

MAX_FILE_BYTES = 100 * MEGABYTE


@dataclass(frozen=True)
class ImportOptions:
    every: timedelta | None = None
    zone: ZoneInfo | None = None
    date_order: DateOrder | None = None
    complete_for: tuple[date, ...] = ()  # months


@dataclass(frozen=True)
class ImportReport:
    shape: str
    rows: int
    added: int
    warnings: list[str] = field(default_factory=list)


def import_file(
    deployment: Deployment,
    path: Path,
    vendor: str,
    series: str,
    options: ImportOptions,
    author: str,
) -> ImportReport:
    _check_series(deployment, vendor, series)
    content = read_bytes(path, MAX_FILE_BYTES)
    table = read_table(decode(content, path), str(path))
    reading = _Reading(deployment, Stream(vendor, series, IMPORT_VANTAGE), table, options)
    records = reading.checks() if table.shape == "checks" else []
    periods = reading.outages() if table.shape == "outages" else []
    now = deployment.now()
    with deployment.ledger.transaction() as connection:
        import_id = connection.scalar(
            insert(imports).returning(imports.c.id),
            {
                "vendor": vendor,
                "series": series,
                "file_name": one_line(path.name),
                "sha256": sha256(content),
                "shape": table.shape,
                "author": author,
                "recorded_at": now,
            },
        )
        added = store(connection, records, now, import_id)
        added += store_periods(connection, vendor, series, periods, import_id)
        vouched = store_periods(connection, vendor, series, reading.complete_months(), import_id)
        if not added and not vouched:
            connection.rollback()
    warnings = list(_warnings(deployment, vendor, series, records))
    return ImportReport(table.shape, len(table.rows), added, warnings)


def _check_series(deployment: Deployment, vendor: str, series: str) -> None:
    deployment.config.vendor(vendor)
    try:
        checked_name(series)
    except ValueError as error:
        raise InputError(f"--series: {error}") from None
    if series == STATUS_PAGE:
        raise InputError("--series: use `vendorwatch status import` for a status page")


def _warnings(
    deployment: Deployment, vendor: str, series: str, records: list[Record]
) -> Iterator[str]:
    if sparse := sum(record.every > SPARSEST_INTERVAL for record in records):
        yield f"{plural(sparse, 'check')} more than 5 minutes apart will not count towards uptime."
    contracts = deployment.config.vendor(vendor).contracts.values()
    names = set(deployment.series_names[vendor].all_of(series))
    if not any(names & set(contract.evidence) for contract in contracts):
        yield f"No contract of {vendor} lists {series} under `evidence` yet."


class _Reading:
    """Turns a table's cells into evidence, or into an error that names the line."""

    def __init__(
        self, deployment: Deployment, stream: Stream, table: Table, options: ImportOptions
    ) -> None:
        self._deployment = deployment
        self._stream = stream
        self._table = table
        self._options = options
        self._now = deployment.now()
        cells = (row.get(role, "") for _, row in table.rows for role in ("time", "start", "end"))
        self._times = TimeReader(
            options.zone or (UTC if table.says_utc else None),
            options.date_order or date_order_shown_by(cells),
        )
        if table.shape == "checks" and options.complete_for:
            raise InputError(f"{table.place}: --complete-for is for outage lists; these are checks")
        if not table.rows and not options.complete_for:
            raise InputError(f"{table.place}: has a header and no rows")

    def checks(self) -> list[Record]:
        found: dict[Instant, tuple[int, Outcome, str]] = {}
        for line, row in self._table.rows:
            at = self._time(line, row, "time")
            try:
                outcome = outcome_of(row["status"])
            except ValueError as error:
                raise self._table.error(line, one_line(str(error))) from None
            first_line, first_outcome, _ = found.setdefault(at, (line, outcome, self._cause(row)))
            if first_outcome is not outcome:
                raise self._table.error(line, f"contradicts line {first_line}, at the same time")
        times = sorted(found)
        for known in records_of(
            self._deployment.ledger, self._stream, Span(times[0], times[-1] + 1)
        ):
            if known.at in found and found[known.at][1] != known.outcome:
                raise self._table.error(
                    found[known.at][0],
                    f"{iso(known.at)} was imported before as {known.outcome}; "
                    "correct it with `vendorwatch annotate`",
                )
        every = self._options.every
        intervals = (
            [millis(every)] * len(times) if every else intervals_from_gaps(times, self._table.place)
        )
        return [
            Record(*self._stream, at, 0.0, found[at][1], interval, cause=found[at][2] or None)
            for at, interval in zip(times, intervals, strict=True)
        ]

    def outages(self) -> list[Period]:
        periods = []
        for line, row in self._table.rows:
            span = Span(self._time(line, row, "start"), self._time(line, row, "end"))
            if span.length < 0:
                raise self._table.error(line, "the outage ends before it starts")
            periods.append(Period(span, Outcome.FAILED, self._cause(row)))
        return periods

    def complete_months(self) -> list[Period]:
        """A month is taken in --timezone, or else in the zones of the contracts that use it."""
        contracts = self._deployment.config.vendor(self._stream.vendor).contracts.values()
        used_in = {each.zone for each in contracts if self._stream.series in each.evidence}
        zones = {self._options.zone} if self._options.zone else used_in or {ZoneInfo("UTC")}
        periods = []
        for month in self._options.complete_for:
            for window in (Window.holding(month, "month", zone) for zone in zones):
                if window.start > self._now:
                    raise InputError(f"--complete-for: {window.label} has not begun")
                periods.append(Period(Span(window.start, min(window.end, self._now)), Outcome.OK))
        return periods

    def _time(self, line: int, row: dict[str, str], role: str) -> Instant:
        if not row[role]:
            raise self._table.error(line, f"the {role} is empty")
        try:
            at = self._times.read(row[role])
        except ValueError as error:
            raise self._table.error(line, one_line(str(error))) from None
        if at > self._now + CLOCK_SKEW:
            raise self._table.error(line, f"{iso(at)} is in the future; is the time zone right?")
        return at

    def _cause(self, row: dict[str, str]) -> str:
        return self._deployment.scrubber.clean(row["cause"]) if row.get("cause") else ""

"""The ledger's tables. Instants and lengths of time are milliseconds; days count from 1970."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem

PREFIX = "vw_"
VERSION_TABLE = f"{PREFIX}alembic_version"

metadata = sa.MetaData()


def _table(name: str, *parts: SchemaItem) -> sa.Table:
    return sa.Table(name, metadata, *parts)


def _serial() -> sa.Column[int]:
    # SQLite numbers rows by itself only for a column declared INTEGER.
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def _key(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _number_key(name: str, kind: type[sa.Integer] = sa.Integer) -> sa.Column[int]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def _numbers(*names: str, nullable: bool = False) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=nullable) for name in names]


def _counters(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=False, server_default="0") for name in names]


def _json(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.JSON, nullable=False) for name in names]


def _sealed_in() -> sa.Column[int]:
    """The number of the archive manifest that holds the row, once one does."""
    return sa.Column("sealed_in", sa.BigInteger)


def _imported() -> list[sa.Column[int]]:
    """The row's import, if any; and its number again in `withdrawn`, once it is withdrawn.

    `withdrawn` ends each natural key, so that a corrected row can stand beside the wrong one.
    """
    return [*_numbers("import_id", nullable=True), *_counters("withdrawn")]


def _validated_at(table: str) -> list[SchemaItem]:
    """A mark on each row, since PostgreSQL does not commit rows in the order of their ids."""
    due = sa.text("validated_at IS NULL")
    name, columns = f"vw_{table}_to_validate", ("vendor", "series", "id")
    index = sa.Index(name, *columns, sqlite_where=due, postgresql_where=due)
    return [sa.Column("validated_at", sa.BigInteger), index]


def _natural_key(table: str, *names: str) -> sa.UniqueConstraint:
    return sa.UniqueConstraint(
        "vendor", "series", *names, "withdrawn", name=f"vw_{table}_natural_key"
    )


# Evidence. Rows are added, and what they say is never changed.

observations = _table(
    "vw_observations",
    _serial(),
    *_texts("vendor", "series", "vantage", "outcome", "settings_hash", "measurements"),
    *_numbers("at", "every", "recorded_at"),
    sa.Column("seconds", sa.Double, nullable=False),
    *_texts("layer", "stage", "cause", "request_id", "sandbox_id", nullable=True),
    sa.Column("corroborated", sa.Boolean),
    *_imported(),
    _natural_key("observations", "vantage", "at"),
)

quarantine = _table(
    "vw_quarantine",
    _number_key("observation_id", sa.BigInteger),
    *_texts("vendor", "series", "vantage", "reason"),
    *_numbers("at"),
    _sealed_in(),
    sa.Index("vw_quarantine_by_stream", "vendor", "series", "vantage", "at"),
)

periods = _table(
    "vw_periods",
    _serial(),
    *_texts("vendor", "series", "outcome", "note"),
    *_numbers("starts", "ends"),
    *_imported(),
    _sealed_in(),
    *_validated_at("periods"),
    _natural_key("periods", "starts", "ends", "outcome"),
)

request_counts = _table(
    "vw_request_counts",
    _serial(),
    *_texts("vendor", "series", "source"),
    *_numbers("starts", "ends", "requests", "errors"),
    *_imported(),
    _sealed_in(),
    *_validated_at("request_counts"),
    _natural_key("request_counts", "starts", "source"),
)

tickets = _table(
    "vw_tickets",
    _serial(),
    *_texts("vendor", "series", "ticket_id", "severity", "subject"),
    *_numbers("opened", "as_of"),
    sa.Column("answered", sa.Boolean, nullable=False),
    *_imported(),
    _sealed_in(),
    *_validated_at("tickets"),
    _natural_key("tickets", "ticket_id", "severity", "answered", "as_of"),
)

# Of the three tables above. `at` is the row's own time, and `found_at` that of its validation.
reported_quarantine = _table(
    "vw_reported_quarantine",
    _serial(),
    *_texts("kept_in", "vendor", "series", "reason"),
    *_numbers("row_id", "at", "found_at"),
    *_numbers("import_id", nullable=True),
    _sealed_in(),
    sa.UniqueConstraint("kept_in", "row_id", name="vw_reported_quarantine_once"),
)

annotations = _table(
    "vw_annotations",
    _serial(),
    *_texts("vendor", "series", "outcome", "reason", "author"),
    *_numbers("starts", "ends", "recorded_at"),
    _sealed_in(),
)

incidents = _table(
    "vw_incidents",
    _serial(),
    *_texts("vendor", "incident_id", "digest"),
    *_numbers("revised_at", "recorded_at"),
    *_json("body"),
    _sealed_in(),
    sa.UniqueConstraint("vendor", "incident_id", "digest", name="vw_incidents_natural_key"),
)

imports = _table(
    "vw_imports",
    _serial(),
    *_texts("vendor", "series", "file_name", "sha256", "shape", "author"),
    *_numbers("recorded_at"),
    *_counters("starts", "ends", "added", "repeated"),
    # How the file was read, and what was guessed in that. Older imports have neither.
    *_texts("reading", nullable=True),
    sa.Column("guesses", sa.JSON(none_as_null=True)),
    _sealed_in(),
)

withdrawals = _table(
    "vw_withdrawals",
    _serial(),
    *_numbers("import_id", "recorded_at"),
    *_texts("reason", "author"),
    _sealed_in(),
    sa.UniqueConstraint("import_id", name="vw_withdrawals_import"),
)

# A person's answer to a question that the audit asks of an incident's text. The last one counts.
overrides = _table(
    "vw_overrides",
    _serial(),
    *_texts("vendor", "incident_id", "question", "answer", "reason", "author"),
    *_numbers("recorded_at"),
    _sealed_in(),
)

# What is derived from the evidence.

# `changes` rises whenever a row that bears on the day arrives. Each kind of follow-up work notes
# the value that it saw, so whatever lags behind `changes` is due.
days = _table(
    "vw_days",
    *_key("vendor", "series", "vantage"),
    _number_key("day"),
    *_counters("changes", "rolled", "validated", "sealed", "sealed_through_id"),
    sa.Column("rollup", sa.JSON),
    # Of the rows validated so far: the last, and the one that was recorded at the latest time.
    *_counters("validated_through_id", "clock_high_id"),
)

# Days whose rows have left `observations` for the archive, all but a few.
pruned = _table(
    "vw_pruned",
    *_key("vendor", "series", "vantage"),
    _number_key("day"),
    *_numbers("through_id"),
    *_texts("archive"),
    *_json("parts"),
    sa.Column("finished", sa.Boolean, nullable=False),
)

# An unfinished day's roll-up so far. Only its last block has a `state`.
rollup_blocks = _table(
    "vw_rollup_blocks",
    *_key("vendor", "series", "vantage"),
    _number_key("day"),
    _number_key("number"),
    sa.Column("text", sa.LargeBinary, nullable=False),
    sa.Column("times", sa.LargeBinary, nullable=False),
    *_texts("state", nullable=True),
)

# A digest of all that a closed window rested on when a step of the statements run last saw it.
# Other steps keep their progress here too, under their own names.
visits = _table("vw_visits", *_key("vendor", "contract", "step", "window_label"), *_texts("inputs"))

# A day's checks as one contract's measure counts them, valid while `changes` is the day's.
tallies = _table(
    "vw_tallies",
    *_key("vendor", "series", "vantage", "recipe"),
    _number_key("day"),
    *_numbers("changes"),
    *_json("body"),
)

# What was read from a billing export or asked of a billing API.
bills = _table("vw_bills", *_key("question"), *_texts("version"), *_json("body"))

manifests = _table(
    "vw_manifests",
    _number_key("number", sa.BigInteger),
    *_texts("body"),
    sa.Column("stored", sa.Boolean, nullable=False),
)

statements = _table(
    "vw_statements",
    *_key("vendor", "contract", "window_label"),
    _number_key("revision"),
    *_texts("terms_hash", "evidence_hash"),
    *_numbers("recorded_at"),
    sa.Column("moved_by_edit", sa.Boolean, nullable=False),
    *_json("body"),
)

# Benchmarks and drills.

benchmarks = _table(
    "vw_benchmarks",
    _serial(),
    *_texts("vendor", "workload", "outcome"),
    *_texts("stage", "cause", nullable=True),
    *_numbers("at"),
    sa.Column("seconds", sa.Double, nullable=False),
    *_json("measurements", "curves"),
)

drills = _table(
    "vw_drills",
    _serial(),
    *_texts("vendor", "drill", "agent", "owner", "outcome"),
    *_texts("cause", nullable=True),
    *_numbers("at"),
    sa.Column("seconds", sa.Double),
    *_json("criteria", "measurements"),
)

# What the config has said before.

contracts = _table(
    "vw_contracts",
    *_key("vendor", "contract"),
    *_numbers("first_seen"),
    sa.Column("starts", sa.Date),
    # Whom its claims go to, and when that last became someone else.
    *_texts("addressee", nullable=True),
    *_numbers("readdressed_at", nullable=True),
)

renames = _table("vw_renames", *_key("vendor", "old_name", "new_name"), *_numbers("recorded_at"))

# Of vendors, whose `owner` is empty, and of each vendor's contracts.
former_names = _table(
    "vw_former_names", *_key("owner", "old_name", "new_name"), *_numbers("recorded_at")
)

# What tells the state folder from a backup of it that was put back in its place.
state_stamps = _table(
    "vw_state_stamps", *_key("folder"), *_texts("stamp"), *_numbers("put_back_at", nullable=True)
)

# Claims.

claims = _table(
    "vw_claims",
    *_key("id"),
    *_texts("vendor", "contract", "window_label", "timezone", "state"),
    sa.Column("first_day", sa.Date, nullable=False),
    *_numbers("window_start", "window_end", "revision"),
    *_texts("percent", "amount", "currency", "paid", "reference", "announced_by", nullable=True),
    sa.Column("deadline", sa.Date),
    *_json("waits_because"),
    sa.Column("files_itself", sa.Boolean, nullable=False),
    *_texts("kind"),
    *_texts("excluded_by", nullable=True),
    *_json("covers"),
    sa.Column("proof", sa.JSON, nullable=False, server_default="[]"),
    *_texts("thread", "received", nullable=True),
    sa.Column("days", sa.Integer),
    sa.Column("due_at", sa.BigInteger),
)

# The entries that this ledger has put in the archive's register of filings.
filings = _table("vw_filings", *_key("key"), *_texts("body"))

# A person's word that a condition is met, in one window or, with no label, in all. The last counts.
confirmations = _table(
    "vw_confirmations",
    _serial(),
    *_texts("vendor", "contract", "window_label", "condition", "author", "note"),
    sa.Column("met", sa.Boolean, nullable=False),
    *_numbers("recorded_at"),
    _sealed_in(),
)

# The support ticket by which an outage was reported. The last row of a number counts.
outage_tickets = _table(
    "vw_outage_tickets",
    _serial(),
    *_texts("vendor", "number", "author"),
    *_numbers("at", "recorded_at"),
    sa.Column("stands", sa.Boolean, nullable=False),
    _sealed_in(),
    sa.Column("opened_at", sa.BigInteger),  # if a person has said when
)

claim_events = _table(
    "vw_claim_events",
    _serial(),
    *_texts("claim_id", "action", "author", "note"),
    *_numbers("at"),
    _sealed_in(),
    *_texts("key", nullable=True),
    sa.Column("details", sa.JSON(none_as_null=True)),
    sa.Index("vw_claim_events_by_claim", "claim_id"),
    sa.Index("vw_claim_events_once", "claim_id", "key", unique=True),
)

bundles = _table(
    "vw_bundles", *_key("claim_id"), sa.Column("zip", sa.LargeBinary, nullable=False), _sealed_in()
)

# Vendors whose replies could not be read at the last try, and since when that has been so.
reply_failures = _table("vw_reply_failures", *_key("vendor"), *_numbers("since"))

# Side effects.

alerts = _table(
    "vw_alerts",
    _serial(),
    *_texts("key", "kind", "title", "detail", "action"),
    *_texts("vendor", "page", "thread", "ticket", nullable=True),
    *_numbers("raised_at"),
    _sealed_in(),
    sa.UniqueConstraint("key", name="vw_alerts_key"),
)

outbox = _table(
    "vw_outbox",
    _serial(),
    *_texts("key", "channel", "state"),
    *_json("payload"),
    *_numbers("queued_at"),
    *_counters("attempts", "not_before"),
    *_numbers("sent_at", nullable=True),
    *_texts("receipt", "problem", nullable=True),
    sa.UniqueConstraint("key", name="vw_outbox_key"),
    sa.Index("vw_outbox_by_state", "state", "channel"),
)

series_states = _table("vw_series_states", *_key("vendor", "series", "vantage"), *_json("state"))

episodes = _table("vw_episodes", *_key("vendor", "series"), *_json("state"))

# Each vendor's recent incidents as we saw them, where `incidents` has those that it posted.
vendor_outages = _table("vw_vendor_outages", *_key("vendor"), *_json("state"))

mutes = _table("vw_mutes", *_key("vendor"), *_numbers("until"), *_texts("author"))

series_mutes = _table(
    "vw_series_mutes", *_key("vendor", "series"), *_numbers("until"), *_texts("author")
)

# The watch.

status_polls = _table("vw_status_polls", *_key("vendor"), *_json("state"))

pulls = _table("vw_pulls", *_key("vendor", "series"), *_json("state"))

traffic = _table("vw_traffic", *_key("vendor", "series"), *_json("state"))

shifts = _table(
    "vw_shifts", *_key("vantage", "vendor"), *_texts("watcher"), *_numbers("reserved_until")
)

leases = _table(
    "vw_leases",
    *_key("name"),
    *_texts("vendor", "series", "vantage", "kind", "holder"),
    *_texts("sandbox_id", nullable=True),
    *_numbers("opened_at", "expires"),
    *_numbers("closed_at", nullable=True),
    sa.Column("kept", sa.Boolean, nullable=False),
    *_json("notes"),
    sa.Index("vw_leases_by_closing", "closed_at"),
    sa.Index("vw_leases_by_opening", "vendor", "opened_at"),
)

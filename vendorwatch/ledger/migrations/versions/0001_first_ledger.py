"""The first ledger. Its helpers are its own, so that a change to the schema cannot alter it."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _serial() -> sa.Column[int]:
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
    return sa.Column("sealed_in", sa.BigInteger)


def _imported() -> list[sa.Column[int]]:
    return [*_numbers("import_id", nullable=True), *_counters("withdrawn")]


def _natural_key(table: str, *names: str) -> sa.UniqueConstraint:
    columns = ("vendor", "series", *names, "withdrawn")
    return sa.UniqueConstraint(*columns, name=f"vw_{table}_natural_key")


def upgrade() -> None:
    op.create_table(
        "vw_alerts",
        _serial(),
        *_texts("key", "kind", "title", "detail", "action"),
        *_texts("vendor", "page", "thread", "ticket", nullable=True),
        *_numbers("raised_at"),
        _sealed_in(),
        sa.UniqueConstraint("key", name="vw_alerts_key"),
    )
    op.create_table(
        "vw_annotations",
        _serial(),
        *_texts("vendor", "series", "outcome", "reason", "author"),
        *_numbers("starts", "ends", "recorded_at"),
        _sealed_in(),
    )
    op.create_table(
        "vw_benchmarks",
        _serial(),
        *_texts("vendor", "workload", "outcome"),
        *_texts("stage", "cause", nullable=True),
        *_numbers("at"),
        sa.Column("seconds", sa.Double, nullable=False),
        *_json("measurements", "curves"),
    )
    op.create_table("vw_bills", *_key("question"), *_texts("version"), *_json("body"))
    op.create_table(
        "vw_bundles",
        *_key("claim_id"),
        sa.Column("zip", sa.LargeBinary, nullable=False),
        _sealed_in(),
    )
    op.create_table(
        "vw_claim_events",
        _serial(),
        *_texts("claim_id", "action", "author", "note"),
        *_numbers("at"),
        _sealed_in(),
    )
    op.create_index("vw_claim_events_by_claim", "vw_claim_events", ["claim_id"])
    op.create_table(
        "vw_claims",
        *_key("id"),
        *_texts("vendor", "contract", "window_label", "timezone", "state"),
        sa.Column("first_day", sa.Date, nullable=False),
        *_numbers("window_start", "window_end", "revision"),
        *_texts(
            "percent", "amount", "currency", "paid", "reference", "announced_by", nullable=True
        ),
        sa.Column("deadline", sa.Date),
        *_json("waits_because"),
        sa.Column("files_itself", sa.Boolean, nullable=False),
        *_texts("kind"),
        *_texts("excluded_by", nullable=True),
        *_json("covers"),
    )
    op.create_table(
        "vw_contracts",
        *_key("vendor", "contract"),
        *_numbers("first_seen"),
        sa.Column("starts", sa.Date),
    )
    op.create_table(
        "vw_days",
        *_key("vendor", "series", "vantage"),
        _number_key("day"),
        *_counters("changes", "rolled", "validated", "sealed", "sealed_through_id"),
        sa.Column("rollup", sa.JSON),
    )
    op.create_table(
        "vw_drills",
        _serial(),
        *_texts("vendor", "drill", "agent", "owner", "outcome"),
        *_texts("cause", nullable=True),
        *_numbers("at"),
        sa.Column("seconds", sa.Double),
        *_json("criteria", "measurements"),
    )
    op.create_table("vw_episodes", *_key("vendor", "series"), *_json("state"))
    op.create_table(
        "vw_imports",
        _serial(),
        *_texts("vendor", "series", "file_name", "sha256", "shape", "author"),
        *_numbers("recorded_at"),
        *_counters("starts", "ends", "added", "repeated"),
        _sealed_in(),
    )
    op.create_table(
        "vw_incidents",
        _serial(),
        *_texts("vendor", "incident_id", "digest"),
        *_numbers("revised_at", "recorded_at"),
        *_json("body"),
        _sealed_in(),
        sa.UniqueConstraint("vendor", "incident_id", "digest", name="vw_incidents_natural_key"),
    )
    op.create_table(
        "vw_leases",
        *_key("name"),
        *_texts("vendor", "series", "vantage", "kind", "holder"),
        *_texts("sandbox_id", nullable=True),
        *_numbers("opened_at", "expires"),
        *_numbers("closed_at", nullable=True),
        sa.Column("kept", sa.Boolean, nullable=False),
        *_json("notes"),
    )
    op.create_index("vw_leases_by_closing", "vw_leases", ["closed_at"])
    op.create_index("vw_leases_by_opening", "vw_leases", ["vendor", "opened_at"])
    op.create_table(
        "vw_manifests",
        _number_key("number", sa.BigInteger),
        *_texts("body"),
        sa.Column("stored", sa.Boolean, nullable=False),
    )
    op.create_table("vw_mutes", *_key("vendor"), *_numbers("until"), *_texts("author"))
    op.create_table(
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
    op.create_table(
        "vw_outbox",
        _serial(),
        *_texts("key", "channel", "state"),
        *_json("payload"),
        *_numbers("queued_at"),
        *_counters("attempts", "not_before"),
        *_numbers("sent_at", nullable=True),
        *_texts("receipt", "problem", nullable=True),
        sa.UniqueConstraint("key", name="vw_outbox_key"),
    )
    op.create_index("vw_outbox_by_state", "vw_outbox", ["state", "channel"])
    op.create_table(
        "vw_overrides",
        _serial(),
        *_texts("vendor", "incident_id", "question", "answer", "reason", "author"),
        *_numbers("recorded_at"),
        _sealed_in(),
    )
    op.create_table(
        "vw_periods",
        _serial(),
        *_texts("vendor", "series", "outcome", "note"),
        *_numbers("starts", "ends"),
        *_imported(),
        _sealed_in(),
        _natural_key("periods", "starts", "ends", "outcome"),
    )
    op.create_table(
        "vw_quarantine",
        _number_key("observation_id", sa.BigInteger),
        *_texts("vendor", "series", "vantage", "reason"),
        *_numbers("at"),
        _sealed_in(),
    )
    op.create_table("vw_renames", *_key("vendor", "old_name", "new_name"), *_numbers("recorded_at"))
    op.create_table(
        "vw_request_counts",
        _serial(),
        *_texts("vendor", "series", "source"),
        *_numbers("starts", "ends", "requests", "errors"),
        *_imported(),
        _sealed_in(),
        _natural_key("request_counts", "starts", "source"),
    )
    op.create_table("vw_series_states", *_key("vendor", "series", "vantage"), *_json("state"))
    op.create_table(
        "vw_shifts", *_key("vantage", "vendor"), *_texts("watcher"), *_numbers("reserved_until")
    )
    op.create_table(
        "vw_statements",
        *_key("vendor", "contract", "window_label"),
        _number_key("revision"),
        *_texts("terms_hash", "evidence_hash"),
        *_numbers("recorded_at"),
        sa.Column("moved_by_edit", sa.Boolean, nullable=False),
        *_json("body"),
    )
    op.create_table("vw_status_polls", *_key("vendor"), *_json("state"))
    op.create_table(
        "vw_tallies",
        *_key("vendor", "series", "vantage", "recipe"),
        _number_key("day"),
        *_numbers("changes"),
        *_json("body"),
    )
    op.create_table(
        "vw_tickets",
        _serial(),
        *_texts("vendor", "series", "ticket_id", "severity", "subject"),
        *_numbers("opened", "as_of"),
        sa.Column("answered", sa.Boolean, nullable=False),
        *_imported(),
        _sealed_in(),
        _natural_key("tickets", "ticket_id", "severity", "answered", "as_of"),
    )
    op.create_table(
        "vw_withdrawals",
        _serial(),
        *_numbers("import_id", "recorded_at"),
        *_texts("reason", "author"),
        _sealed_in(),
        sa.UniqueConstraint("import_id", name="vw_withdrawals_import"),
    )

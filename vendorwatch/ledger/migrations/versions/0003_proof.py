"""What the proof of a claim rests on."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _required(kind: Any, names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, **options) for name in names.split()]


def _sealed_table(name: str, *columns: sa.Column[Any]) -> None:
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        name,
        sa.Column("id", serial, primary_key=True),
        *columns,
        sa.Column("sealed_in", sa.BigInteger()),
    )


def upgrade() -> None:
    op.add_column("vw_imports", sa.Column("reading", sa.Text()))
    op.add_column("vw_imports", sa.Column("guesses", sa.JSON()))
    op.add_column("vw_contracts", sa.Column("addressee", sa.Text()))
    op.add_column("vw_contracts", sa.Column("readdressed_at", sa.BigInteger()))
    op.add_column("vw_claims", sa.Column("proof", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "vw_former_names",
        *_required(sa.Text(), "owner old_name new_name", primary_key=True),
        *_required(sa.BigInteger(), "recorded_at"),
    )
    op.create_table(
        "vw_state_stamps",
        *_required(sa.Text(), "folder", primary_key=True),
        *_required(sa.Text(), "stamp"),
        sa.Column("put_back_at", sa.BigInteger()),
    )
    op.create_table(
        "vw_filings",
        *_required(sa.Text(), "key", primary_key=True),
        *_required(sa.Text(), "body"),
    )
    _sealed_table(
        "vw_confirmations",
        *_required(sa.Text(), "vendor contract window_label condition author note"),
        *_required(sa.Boolean(), "met"),
        *_required(sa.BigInteger(), "recorded_at"),
    )
    _sealed_table(
        "vw_outage_tickets",
        *_required(sa.Text(), "vendor number author"),
        *_required(sa.BigInteger(), "at recorded_at"),
        *_required(sa.Boolean(), "stands"),
    )

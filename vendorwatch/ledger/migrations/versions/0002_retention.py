"""Pruned days, and the notes with which a pass skips what it has done before."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _key(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), primary_key=True) for name in names]


def _number_key(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), primary_key=True, autoincrement=False)


def upgrade() -> None:
    for name in ("validated_through_id", "clock_high_id"):
        op.add_column(
            "vw_days", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0")
        )
    op.create_index(
        "vw_quarantine_by_stream", "vw_quarantine", ["vendor", "series", "vantage", "at"]
    )
    op.create_table(
        "vw_pruned",
        *_key("vendor", "series", "vantage"),
        _number_key("day"),
        sa.Column("through_id", sa.BigInteger(), nullable=False),
        sa.Column("archive", sa.Text(), nullable=False),
        sa.Column("parts", sa.JSON(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "vw_rollup_blocks",
        *_key("vendor", "series", "vantage"),
        _number_key("day"),
        _number_key("number"),
        sa.Column("text", sa.LargeBinary(), nullable=False),
        sa.Column("times", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
    )
    op.create_table(
        "vw_visits",
        *_key("vendor", "contract", "step", "window_label"),
        sa.Column("inputs", sa.Text(), nullable=False),
    )

"""Inserting many rows at the speed of the database's own driver."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

from sqlalchemy import ARRAY, Connection, Table, bindparam, cast, func, literal, select

from vendorwatch.evidence.ledger import insert_into


def insert_columns(
    connection: Connection,
    table: Table,
    shared: Mapping[str, Any],
    columns: Mapping[str, Sequence[Any]],
) -> int:
    """Adds the rows whose keys are new, and counts them. Every row has the `shared` values."""
    if not all(columns.values()):
        return 0
    names = [table.c[name].name for name in (*shared, *columns)]
    if connection.dialect.name == "sqlite":
        listed, marks = ", ".join(f'"{name}"' for name in names), ", ".join("?" * len(names))
        rows = list(zip(*map(repeat, shared.values()), *columns.values(), strict=False))
        sql = f"INSERT INTO {table.name} ({listed}) VALUES ({marks}) ON CONFLICT DO NOTHING"
        return connection.exec_driver_sql(sql, rows).rowcount
    arrays = (
        func.unnest(cast(bindparam(f"all_{name}", list(values)), ARRAY(table.c[name].type)))
        for name, values in columns.items()
    )
    chosen = select(*map(literal, shared.values()), *arrays)
    statement = insert_into(connection, table).from_select(names, chosen).on_conflict_do_nothing()
    return connection.execute(statement.execution_options(preserve_rowcount=True)).rowcount

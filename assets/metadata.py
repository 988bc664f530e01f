"""Shaping results for the UI. Outside text goes into tables and code blocks, never into markup."""

import base64
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from fractions import Fraction
from typing import Any

import dagster as dg

from vendorwatch.util.formatting import percent_digits

Metadata = dict[str, Any]


def table(rows: Sequence[Mapping[str, Any]]) -> dg.TableMetadataValue:
    columns = [dg.TableColumn(name) for name in (rows[0] if rows else {})]
    records = [
        dg.TableRecord({name: "" if cell is None else _plain(cell) for name, cell in row.items()})
        for row in rows
    ]
    return dg.MetadataValue.table(records, dg.TableSchema(columns))


def picture(svg: str) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(
        f"![](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"
    )


def verbatim(text: str) -> dg.MarkdownMetadataValue:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return dg.MetadataValue.md(f"{fence}text\n{text}\n{fence}")


def plotted(share: Fraction | None) -> float | None:
    """A percentage as a number, so that Dagster plots it."""
    return None if share is None else float(percent_digits(share))


def present(metadata: Metadata) -> Metadata:
    return {name: _plain(value) for name, value in metadata.items() if value is not None}


def warning(**troubles: Any) -> dg.AssetCheckResult:
    """A check that passes if every trouble is None."""
    shown, severity = present(troubles), dg.AssetCheckSeverity.WARN
    return dg.AssetCheckResult(passed=not shown, severity=severity, metadata=shown)


def _plain(value: Any) -> Any:
    """Dagster cannot store our enums."""
    return value.value if isinstance(value, Enum) else value

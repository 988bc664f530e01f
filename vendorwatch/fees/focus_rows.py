"""Reading a FOCUS export into the charges of each day."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from vendorwatch.importers.tables.cells import is_blank, number_of
from vendorwatch.importers.tables.layout import Layout, Shape, plain
from vendorwatch.importers.tables.table import Table, read_table
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import HOUR, Instant, date_of
from vendorwatch.util.time_parsing import TimeReader, date_order_shown_by, with_clock

_TITLES = {
    "cost": "BilledCost",
    "currency": "BillingCurrency",
    "billed": "BillingPeriodStart",
    "category": "ChargeCategory",
    "start": "ChargePeriodStart",
    "end": "ChargePeriodEnd",
    "frequency": "ChargeFrequency",
    "class": "ChargeClass",
    "provider": "ProviderName",
    "service": "ServiceName",
    "region": "RegionId",
    "account": "SubAccountId",
    "resource": "ResourceId",
    "description": "ChargeDescription",
    "price": "SkuPriceId",
}
_ROLES = tuple(_TITLES)
_LAYOUT = Layout(
    {role: plain(title) for role, title in _TITLES.items()}
    | {"provider": "providername | serviceprovidername"},
    [Shape("FOCUS", _ROLES[:4], _ROLES[4:])],
)
_CATEGORIES = ("usage", "purchase", "tax", "credit", "adjustment")
_TIMES = ("billed", "start", "end")


def daily_charges(paths: Sequence[Path], scope: Mapping[str, list[str]]) -> dict[str, Any]:
    """`charges` has a sum for each billing period, day and currency. The rest is of all rows."""
    wanted = {role: {value.casefold() for value in values} for role, values in scope.items()}
    sums: dict[tuple[str, str, str], Fraction] = defaultdict(Fraction)
    first_seen: dict[int, Path] = {}
    months, reaches = set(), 0
    for path in paths:
        table = _table_of(path, wanted)
        for line, row, (billed, start, end) in _timed_rows(table):
            # A billing period can start at midnight in a zone ahead of UTC.
            period = str(date_of(billed + 14 * HOUR))
            months.add(period[:7])
            try:
                counts = _is_part_of_the_fee(row)
                reaches = max(reaches, end if plain(row["category"]) == "usage" else 0)
                if not counts or any(row[key].casefold() not in wanted[key] for key in wanted):
                    continue
                cost, currency = _cost_in(row, table.grid.delimiter)
            except ValueError as error:
                raise table.error(line, error) from None
            if cost and len(paths) > 1:
                other = first_seen.setdefault(hash(tuple(row.values())), path)
                if other != path:
                    advice = "keep one export of a month"
                    raise table.error(line, f"this charge is in {other} too; {advice}")
            sums[period, str(date_of(start or billed)), currency] += cost
    charges = [[*key, str(amount)] for key, amount in sorted(sums.items())]
    return {"charges": charges, "months": sorted(months), "reaches": reaches}


def _table_of(path: Path, wanted: Mapping[str, object]) -> Table:
    try:
        table = read_table(path, _LAYOUT)
    except InputError as error:
        if "found no header in" in str(error):
            needed = ", ".join(_TITLES[role] for role in _ROLES[:4])
            raise InputError(f"{path}: not a FOCUS export; expected the columns {needed}") from None
        raise InputError(re.sub(r"; choose.* with --.*", "; keep only one", str(error))) from None
    for role in wanted.keys() - table.columns.keys():
        raise InputError(f"{path}: has no column {_TITLES[role]}, which `{role}` needs")
    return table


def _timed_rows(table: Table) -> Iterator[tuple[int, dict[str, str], list[Instant]]]:
    order = date_order_shown_by(cell for _, cells in table.rows(*_TIMES) for cell in cells)
    reader = TimeReader(UTC, order)  # FOCUS has all its times in UTC
    read = cache(lambda text: reader.read(with_clock(text)))
    for line, cells in table.rows(*_ROLES):
        row = dict(zip(_ROLES, cells, strict=True))
        try:
            if is_blank(row["billed"]):
                raise ValueError("BillingPeriodStart is empty")
            yield line, row, [0 if is_blank(row[role]) else read(row[role]) for role in _TIMES]
        except ValueError as error:
            message = re.sub(r"say which comes first.*", "save the dates as 2026-03-01", str(error))
            raise table.error(line, message) from None


def _is_part_of_the_fee(row: Mapping[str, str]) -> bool:
    """Usage and recurring purchases are. A correction belongs to another period's invoice."""
    category = plain(row["category"])
    if category not in _CATEGORIES:
        raise ValueError(f"{row['category']!r} is not a ChargeCategory, such as Usage or Tax")
    is_recurring = category == "purchase" and plain(row["frequency"]) == "recurring"
    return (category == "usage" or is_recurring) and plain(row["class"]) != "correction"


def _cost_in(row: Mapping[str, str], delimiter: str | None) -> tuple[Fraction, str]:
    currency = row["currency"].upper()
    if not re.fullmatch(r"[A-Z]{3}", currency):
        raise ValueError(f"{row['currency']!r} is not a currency code, such as USD")
    text = re.sub(rf"{currency}|[$€£¥]", "", row["cost"]).strip()
    if minus := re.fullmatch(r"\((.+)\)|(.+)-", text):  # as accountants write it
        text = f"-{minus[1] or minus[2]}"
    return Fraction(number_of(text, delimiter)), currency

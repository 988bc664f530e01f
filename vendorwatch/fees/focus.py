"""The fee from a billing export in the FinOps Foundation's FOCUS format."""

import glob
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any

from vendorwatch.config.fee import FeeSource
from vendorwatch.deployment import Deployment
from vendorwatch.fees.base import Days, FoundFee, remembered, total_of
from vendorwatch.util.errors import InputError, Unavailable
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.hashing import digest
from vendorwatch.util.instants import midnight
from vendorwatch.util.time_limits import Line, Result

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl")
_SECONDS = 60
_SECONDS_A_MEGABYTE = 30  # enough for a workbook, which is packed
_REST_SECONDS = 300  # one pass asks the same question several times


def fee_from_focus(deployment: Deployment, source: FeeSource, days: Days) -> FoundFee:
    place = Path(source.focus or "")
    files = _in_time(place, _SECONDS, lambda: {path: path.stat() for path in _files(place)})
    paths, stats = list(files), list(files.values())

    def read() -> Any:
        from vendorwatch.fees.focus_rows import daily_charges

        megabytes = sum(stat.st_size for stat in stats) // MEGABYTE
        seconds = _SECONDS + megabytes * _SECONDS_A_MEGABYTE
        return _in_time(place, seconds, lambda: daily_charges(paths, source.scope))

    version = digest(
        [(str(p), s.st_size, s.st_mtime_ns) for p, s in zip(paths, stats, strict=True)]
    )
    export = remembered(deployment, ["focus", str(source.focus), source.scope], version, read)
    origin, end = "the billing export", midnight(days.last + timedelta(days=1))
    if export["reaches"] < end and max(stat.st_mtime for stat in stats) * 1000 < end:
        return FoundFee(None, f"{origin} was made before the charges for {days} were complete")
    sums: dict[str, Fraction] = defaultdict(Fraction)
    for billed, charged, currency, amount in export["charges"]:
        if (billed[:7] in days.months) if days.are_billing_periods else _holds(days, charged):
            sums[currency] += Fraction(amount)
    edges = [f"{days.first:%Y-%m}", f"{days.last:%Y-%m}"]
    needed = days.months if days.are_billing_periods else edges
    if lacking := sorted(set(needed) - set(export["months"])):
        return FoundFee(None, f"{origin} lacks {' and '.join(lacking)}")
    return total_of(sums, days, origin)


def _in_time(place: Path, seconds: float, work: Callable[[], Result]) -> Result:
    """An export is often on a mounted bucket, which can hang."""
    try:
        return Line(_REST_SECONDS, place).call(seconds, work)
    except OSError as error:
        cause = error.strerror or error
        raise Unavailable(f"{place}: the billing export cannot be read: {cause}") from None


def _holds(days: Days, day: str) -> bool:
    return str(days.first) <= day <= str(days.last)


def _files(place: Path) -> list[Path]:
    if place.is_dir():
        found = [path for path in place.rglob("*") if path.suffix.lower() in _SUFFIXES]
    else:
        found = [place] if place.exists() else list(map(Path, glob.glob(str(place))))  # noqa: PTH207
    if not (files := sorted(path for path in found if path.is_file())):
        raise InputError(f"{place}: no billing export is there")
    return files

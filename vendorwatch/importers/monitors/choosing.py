"""Choosing one monitor from an export that has several."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from vendorwatch.importers.shapes.context import Importing
from vendorwatch.util.errors import InputError

Monitor = TypeVar("Monitor")


def chosen(
    monitors: Sequence[Monitor],
    names_of: Callable[[Monitor], Sequence[str]],
    place: str,
    job: Importing,
) -> Monitor:
    wanted = (job.options.monitor or "").casefold()
    found = [m for m in monitors if not wanted or wanted in map(str.casefold, names_of(m))]
    if len(found) == 1:
        job.provenance.note("where monitor", names_of(found[0])[0])
        return found[0]
    if not monitors:
        raise InputError(f"{place}: lists no monitor")
    names = job.deployment.scrubber.clean(", ".join(repr(names_of(m)[0]) for m in monitors))
    raise InputError(f"{place}: choose one monitor with --monitor; it has {names}")

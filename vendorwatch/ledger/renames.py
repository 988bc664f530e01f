"""The names that a series has had. Rows keep the name under which they were stored."""

from collections.abc import Iterable, Mapping

from sqlalchemy import select

from probes.probe import Probe
from vendorwatch.ledger.database import Ledger, insert_new
from vendorwatch.ledger.schema import renames
from vendorwatch.util.instants import Instant


class SeriesNames:
    """One vendor's renames. The ledger keeps them, so `was` may be dropped from the config."""

    def __init__(self, pairs: Iterable[tuple[str, str]], probes: Mapping[str, Probe]) -> None:
        self._lineages: dict[str, list[str]] = {}
        for old, new in pairs:
            joined = list(dict.fromkeys(self.all_of(old) + self.all_of(new)))
            # A name that a new probe has taken over is a series of its own again.
            if sum(name in probes for name in joined) <= 1:
                self._lineages.update(dict.fromkeys(joined, joined))
        self._probes = probes

    @classmethod
    def load(
        cls, ledger: Ledger, vendor: str, probes: Mapping[str, Probe], now: Instant
    ) -> "SeriesNames":
        query = select(renames.c.old_name, renames.c.new_name).where(renames.c.vendor == vendor)
        pairs = [
            (r.old_name, r.new_name) for r in ledger.rows(query.order_by(renames.c.recorded_at))
        ]
        fresh = [
            (p.was, name) for name, p in probes.items() if p.was and (p.was, name) not in pairs
        ]
        if fresh and not ledger.read_only:
            rows = [
                {"vendor": vendor, "old_name": old, "new_name": new, "recorded_at": now}
                for old, new in fresh
            ]
            with ledger.transaction() as connection:
                insert_new(connection, renames, rows)
        return cls(pairs + fresh, probes)

    def all_of(self, name: str) -> list[str]:
        """Every name of the series, its first one first."""
        return self._lineages.get(name, [name])

    def current(self, name: str) -> str:
        lineage = self.all_of(name)
        return next((each for each in lineage if each in self._probes), lineage[-1])

"""The supply of claims: past months' outages, imported one month at a time."""

import threading

from testbed.soak.config import CHANNELS, DEBTOR, month


class Clerk:
    def __init__(self, world, product, facts):
        self._world, self._product, self._facts = world, product, facts
        self._months = 1  # last month's claims are another vendor's
        self._supplying = threading.Lock()

    def import_outage(self, vendor, label):
        path = self._world.folder / f"{vendor}-{label}.csv"
        path.write_text(f"start,end\n{label}-10T08:00Z,{label}-10T10:00Z\n")
        command = ("import", path, "--vendor", vendor, "--series", "outages")
        return self._product.call(*command) is not None

    def supply(self, contract=None):
        """Makes one more month's claims due. An import that a fault stops is tried again."""
        with self._supplying:
            self._months += 1
            label = month(ago=self._months)
            while not self.import_outage(DEBTOR, label):
                pass
            self._facts.owed += [f"{DEBTOR}-{contract}-{label}" for contract in CHANNELS]
        if not self._product.dagster:  # whose sensors would do it
            self._product.call("claims", "prepare", "--month", label)
            if contract:
                self._product.call("claims", "file", f"{DEBTOR}-{contract}-{label}")

"""Observations kept on disk while the ledger is out of reach."""

import json
import secrets
from collections.abc import Callable, Sequence

from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Record
from vendorwatch.evidence.stores import FolderStore
from vendorwatch.files import exclusively
from vendorwatch.hashing import canonical_json


class Spool:
    """A file for each batch, written whole or not at all. Any later process may catch up."""

    def __init__(self, deployment: Deployment) -> None:
        self._folder = deployment.folders.state / "spool"

    def __len__(self) -> int:
        return len(list(self._folder.glob("*.json")))

    def keep(self, records: Sequence[Record]) -> None:
        name = f"{min(each.at for each in records):015}-{secrets.token_hex(4)}.json"
        content = canonical_json([each.to_json() for each in records])
        FolderStore(self._folder).put_new(name, content.encode())

    def drain(self, store: Callable[[list[Record]], object]) -> None:
        """Oldest first. A batch leaves the disk only once `store` has returned."""
        if not self._folder.exists():
            return
        with exclusively(self._folder / "lock"):
            for path in sorted(self._folder.glob("*.json")):
                store(list(map(Record.from_json, json.loads(path.read_bytes()))))
                path.unlink()

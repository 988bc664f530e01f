"""One config with its ledger: what every command, asset and sensor works on."""

import copy
import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple, Self

from sqlalchemy import select

from vendorwatch.config.loading import LoadedConfig, load_config
from vendorwatch.ledger.database import Ledger, insert_new
from vendorwatch.ledger.renames import SeriesNames
from vendorwatch.ledger.schema import contracts
from vendorwatch.util.errors import InputError
from vendorwatch.util.instants import Instant, wall_clock

UI_VARIABLE = "VENDORWATCH_UI_URL"
DEFAULT_PORT = 3000


class FirstSeen(NamedTuple):
    at: Instant
    starts: date | None  # as the contract said then


class Deployment:
    def __init__(self, loaded: LoadedConfig, clock: Callable[[], Instant] = wall_clock) -> None:
        self.config = loaded.config
        self.config_path = loaded.path
        self.folders = loaded.folders
        self.scrubber = loaded.scrubber
        self.now = clock
        try:
            self.folders.state.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(
                f"cannot keep state in {self.folders.state}: {error.strerror}"
            ) from None
        database = self.config.storage.database
        self.ledger = (
            Ledger(database.get_secret_value(), self.folders.config)
            if database
            else Ledger("sqlite:///ledger.db", self.folders.state)
        )
        self.first_seen = self._register_contracts()
        self.series_names = {
            name: SeriesNames.load(self.ledger, name, vendor.probes, clock())
            for name, vendor in self.config.vendors.items()
        }

    @classmethod
    def open(cls, path: Path | None = None, clock: Callable[[], Instant] = wall_clock) -> Self:
        return cls(load_config(path), clock)

    def seen_from(self, vantage: str) -> Self:
        """The same deployment, recording under another vantage's name."""
        moved = copy.copy(self)
        moved.config = self.config.model_copy(update={"vantage": vantage})
        return moved

    @property
    def ui_url(self) -> str:
        url = self.config.dagster.url or os.environ.get(UI_VARIABLE)
        return (url or f"http://127.0.0.1:{DEFAULT_PORT}").rstrip("/")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.ledger.close()

    def _register_contracts(self) -> dict[tuple[str, str], FirstSeen]:
        """When each contract was first seen. Windows that closed before then need approval."""

        def known() -> dict[tuple[str, str], FirstSeen]:
            return {
                (r.vendor, r.contract): FirstSeen(r.first_seen, r.starts)
                for r in self.ledger.rows(select(contracts))
            }

        seen = known()
        fresh = [
            {
                "vendor": vendor,
                "contract": name,
                "first_seen": self.now(),
                "starts": contract.starts,
            }
            for vendor, name, contract in self.config.contracts()
            if (vendor, name) not in seen
        ]
        if not fresh:
            return seen
        with self.ledger.transaction() as connection:
            insert_new(connection, contracts, fresh)
        return known()

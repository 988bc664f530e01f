"""Keeps a running Dagster in step with the config file, and safe from a broken edit."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from vendorwatch.config.document import MAX_BYTES
from vendorwatch.config.loading import load_and_copy
from vendorwatch.deployment import Deployment
from vendorwatch.server.graphql import ask
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import read_bytes
from vendorwatch.watch.reaper import reap

_CHECK_EVERY_SECONDS = 15
_RELOAD = "mutation { reloadWorkspace { __typename } }"
_LOAD_ERRORS = """{ workspaceOrError { ... on Workspace {
    locationEntries { locationOrLoadError { __typename } }
} } }"""


class ConfigReloader:
    def __init__(self, deployment: Deployment, private_folder: Path, ui_url: str) -> None:
        self._first = self.deployment = deployment  # and the one of the last good config
        self._ui_url = ui_url
        self.last_good = private_folder / "vendorwatch.yaml"
        self._next_check = 0.0
        self._seen = self._content()
        self.last_good.write_bytes(self._seen)

    def catch_up(self) -> None:
        """Without a reload, Dagster would go on asking for the old config's assets."""
        content = self._content()
        if content == self._seen:
            self._reload_if_broken()
            return
        try:
            first = self._first
            loaded = load_and_copy(first.config_path, self.last_good, first.folders.state)
            self.deployment = Deployment(loaded)
            ask(self._ui_url, _RELOAD)
            print("The config has changed, and the definitions are reloaded.", flush=True)
        except InputError as error:
            print(f"vendorwatch: {error}\nThe last good config stays in force.", file=sys.stderr)
        except OSError:
            return  # the UI is busy, so the next call tries again
        self._seen = content

    def reap(self) -> None:
        """A run keeps the config that it began with, which may be the first or the last."""
        was_edited = self.deployment is not self._first
        reap(self._first, known_only=was_edited)
        if was_edited:
            reap(self.deployment)

    def _content(self) -> bytes:
        try:
            return read_bytes(self._first.config_path, MAX_BYTES)
        except InputError:
            return b""

    def _reload_if_broken(self) -> None:
        """Definitions stay broken until a reload if the ledger was away, or their process died."""
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + _CHECK_EVERY_SECONDS
            with suppress(OSError):
                if "PythonError" in ask(self._ui_url, _LOAD_ERRORS):
                    ask(self._ui_url, _RELOAD)

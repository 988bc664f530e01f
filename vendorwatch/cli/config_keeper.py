"""Keeps a running Dagster in step with the config file, and safe from a broken edit."""

import sys
from pathlib import Path

from vendorwatch.config.document import MAX_BYTES
from vendorwatch.config.loading import load_config
from vendorwatch.deployment import Deployment
from vendorwatch.errors import InputError
from vendorwatch.files import read_bytes


class ConfigKeeper:
    def __init__(self, deployment: Deployment, private_folder: Path, ui_url: str) -> None:
        self._deployment = deployment
        self._ui_url = ui_url
        self.last_good = private_folder / "vendorwatch.yaml"
        self._seen = self._content()
        self.last_good.write_bytes(self._seen)

    def catch_up(self) -> None:
        """Without a reload, Dagster would go on asking for the old config's assets."""
        content = self._content()
        if content == self._seen:
            return
        try:
            load_config(self._deployment.config_path, self._deployment.folders.state)
            if content != self._content():
                return  # it is still being edited
            draft = self.last_good.with_suffix(".draft")
            draft.write_bytes(content)
            draft.replace(self.last_good)
            self._reload_definitions()
            print("The config has changed, and the definitions are reloaded.", flush=True)
        except InputError as error:
            print(f"vendorwatch: {error}\nThe last good config stays in force.", file=sys.stderr)
        except OSError:
            return  # the UI is busy, so the next call tries again
        self._seen = content

    def _content(self) -> bytes:
        try:
            return read_bytes(self._deployment.config_path, MAX_BYTES)
        except InputError:
            return b""

    def _reload_definitions(self) -> None:
        import requests

        with requests.Session() as session:
            session.trust_env = False  # no proxy stands between us and our own UI
            query = {"query": "mutation { reloadWorkspace { __typename } }"}
            session.post(f"{self._ui_url}/graphql", json=query, timeout=60).raise_for_status()

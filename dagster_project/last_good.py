"""Keeps a copy of the config where one is asked for, so that a broken edit stops no run."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from vendorwatch.config.document import MAX_BYTES
from vendorwatch.config.loading import (
    LAST_GOOD_VARIABLE,
    LoadedConfig,
    config_path,
    load_config,
    load_config_or_last_good,
)
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import read_bytes


def load_and_keep_config() -> LoadedConfig:
    if LAST_GOOD_VARIABLE not in os.environ:
        return load_config()
    copy = Path(os.environ[LAST_GOOD_VARIABLE])
    try:
        content = read_bytes(config_path(), MAX_BYTES)
        loaded = load_config()
        is_settled = content == read_bytes(config_path(), MAX_BYTES)
    except InputError:
        if not copy.exists():
            raise
        return load_config_or_last_good()
    if is_settled:
        # A full disk must not stop the run; the older copy stays.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=copy.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)  # a config may hold secrets
            draft.write_bytes(content)
            draft.replace(copy)
    return loaded

"""A probe's settings keep the hash that is stored with its observations."""

import json
from pathlib import Path

import pytest

from probes.registry import probe_class

LINES = Path(__file__).with_name("settings_hashes.jsonl").read_text().splitlines()


@pytest.mark.parametrize(("stored", "settings"), [json.loads(line) for line in LINES])
def test_a_new_option_changes_the_hash_only_when_it_is_set(stored, settings):
    today = probe_class(settings["kind"])

    class Later(today):
        new_option: int = 3

    assert today.model_validate(settings).settings_hash == stored
    assert Later.model_validate(settings).settings_hash == stored
    assert Later.model_validate(settings | {"new_option": "3"}).settings_hash == stored
    assert Later.model_validate(settings | {"new_option": "4"}).settings_hash != stored

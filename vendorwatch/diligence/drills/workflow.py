"""The agent's commands and files, packed for a sandbox."""

import base64
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from vendorwatch.config.drills import Agent
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import MEGABYTE, read_bytes

MAX_BYTES = 2 * MEGABYTE
MAX_FILES = 1000
REFERENCE = "reference agent"

_LEFT_OUT = {"__pycache__", "node_modules"}


@dataclass(frozen=True)
class Workflow:
    name: str
    command: str
    check: str
    files: dict[str, tuple[str, int]]  # content in base64, and mode
    environment: dict[str, str] = field(default_factory=dict, repr=False)


def workflow_of(agent: Agent | None, folder: Path) -> Workflow:
    if agent is None:
        source = files("probes.guest").joinpath("reference_agent.py").read_bytes()
        packed = {"agent.py": (base64.b64encode(source).decode(), 0o644)}
        return Workflow(REFERENCE, "python3 agent.py", "python3 agent.py check", packed)
    packed, size = {}, 0
    for listed in agent.files:
        for name, path in _files_in(Path(os.path.normpath(folder / listed.expanduser()))):
            content = read_bytes(path, MAX_BYTES)
            size += len(content)
            if name in packed:
                raise InputError(f"drills.agent.files: two files would both be {name}")
            packed[name] = (base64.b64encode(content).decode(), path.stat().st_mode & 0o777)
            if size > MAX_BYTES or len(packed) > MAX_FILES:
                raise InputError(
                    f"drills.agent.files: more than {MAX_BYTES // MEGABYTE} MB or "
                    f"{MAX_FILES:,} files; put the rest in the sandbox's image"
                )
    environment = {name: value.get_secret_value() for name, value in agent.environment.items()}
    return Workflow(agent.command, agent.command, agent.check, packed, environment)


def _files_in(path: Path) -> Iterator[tuple[str, Path]]:
    """A folder's hidden files stay at home, since those are where keys are kept."""
    if not path.is_dir():
        yield path.name, path
        return
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _LEFT_OUT)
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if file.is_file():
                yield file.relative_to(path.parent).as_posix(), file

"""A Git work tree of many small files, and the time that `git status` takes in it."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from pathlib import Path


def add_files(folder: str, first: int, end: int) -> None:
    if not shutil.which("git"):
        raise RuntimeError("the image has no git")
    Path(folder).mkdir(exist_ok=True)
    _git(folder, "init")
    for number in range(first, end):
        path = Path(folder, f"package{number // 50}", f"module{number}.txt")
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"line of module {number}\n" * 40)
        os.utime(path, (1e9, 1e9))  # git would reread a file as new as its index
    _git(folder, "add", ".")
    _git(folder, "commit", "--message", "Add files")


def status_seconds(folder: str) -> float:
    started = time.perf_counter()
    changes = _git(folder, "status", "--porcelain")
    if changes:
        raise RuntimeError(f"git sees changes that we did not make: {changes[:80]}")
    return time.perf_counter() - started


def _git(folder: str, *arguments: str) -> str:
    options = ("user.name=canary", "user.email=canary@localhost", "gc.auto=0", "commit.gpgsign=no")
    command = ["git", *(part for option in options for part in ("-c", option)), *arguments]
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(ended.stderr[-200:])
    return ended.stdout

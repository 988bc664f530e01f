"""Starting a local sandbox's agent, under bubblewrap or bare, and reaching it again."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from probes.drivers import pipes
from probes.drivers.local import agent, processes

_PYTHON = Path(sys.executable).resolve()
_PATH = f"{_PYTHON.parent}:/usr/local/bin:/usr/bin:/bin"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/run/systemd/resolve", "/nix/store")


def _bubblewrap() -> list[str]:
    """Shows a sandbox the system's programs and no file of ours. The network is shared."""
    arguments = [shutil.which("bwrap") or "bwrap", "--unshare-pid", "--unshare-ipc", "--as-pid-1"]
    arguments += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in (*_SYSTEM, sys.base_prefix, str(_PYTHON.parent)):
        arguments += ["--ro-bind-try", folder, folder]
    return arguments


@cache
def bubblewrap_works() -> bool:
    trial = [*_bubblewrap(), str(_PYTHON), "-IS", "-c", "import socket"]
    try:
        ended = subprocess.run(trial, env={"PATH": _PATH}, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return ended.returncode == 0


@contextmanager
def socket_address(home: Path) -> Iterator[str]:
    """A socket's path may be only about 100 bytes long, so go by descriptor where we can."""
    folder = os.open(home, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/agent" if sys.platform == "linux" else str(home / "agent")
    finally:
        os.close(folder)


def launch(
    home: Path, workspace: Path, expires: float, confined: bool, extra: Mapping[str, str]
) -> None:
    if confined:
        inside = "/workspace"
        command = [*_bubblewrap(), "--bind", str(workspace), inside, "--chdir", inside]
        command += [str(_PYTHON), "-IS"]
    else:
        inside = str(workspace)
        command = [sys.executable, "-I"]
    environment = {"PATH": _PATH, "HOME": inside, "LANG": "C.UTF-8", **extra}
    with socket.socket(socket.AF_UNIX) as listener, socket_address(home) as address:
        listener.bind(address)
        listener.listen()
        source = Path(agent.__file__).read_text()
        kill_all = [sys.executable, "-I", "-m", processes.__name__, str(home)]
        process = pipes.start(
            [*command, "-c", source, str(listener.fileno()), str(expires), *kill_all],
            workspace,
            env=environment | {agent.HOST_MARK: str(home)},
            pass_fds=[listener.fileno()],
            **pipes.NO_STREAMS,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie

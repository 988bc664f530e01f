"""Starting Dagster as a process, and stopping all of it again."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from vendorwatch.cli.config_keeper import ConfigKeeper
from vendorwatch.config.loading import CONFIG_VARIABLE, HOME_VARIABLE, LAST_GOOD_VARIABLE
from vendorwatch.deployment import UI_VARIABLE, Deployment
from vendorwatch.errors import InputError
from vendorwatch.files import exclusively
from vendorwatch.report.publishing import REPORT_VARIABLE, latest_report
from vendorwatch.report.serving import serving
from vendorwatch.watch.reaper import reap

# -P keeps a user's own `assets` folder, in the working directory, from shadowing ours.
_PYTHON = [sys.executable, "-P", "-m"]
_STOP_SECONDS = 12
# A clone has a dagster.yaml for plain `dagster dev`, and Dagster warns that it is not using it.
_BESIDE_THE_POINT = b"Found a dagster instance configuration value"


def run_one_pass(deployment: Deployment) -> bool:
    home = _dagster_home(deployment)
    with exclusively(home / "run.lock"):
        command = [*_PYTHON, "dagster_project.one_pass"]
        return not subprocess.call(command, env=_environment(deployment, home), stdout=2)


def serve(deployment: Deployment, host: str, port: int, open_browser: bool = False) -> int:
    """Runs the UI and the daemon until a signal comes, and returns an exit status."""
    home = _dagster_home(deployment)
    url = f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else host}:{port}"
    stopping = threading.Event()
    with (
        exclusively(home / "up.lock", wait=False) as alone,
        TemporaryDirectory() as private,
        ExitStack() as stack,
    ):
        if not alone:
            raise InputError(f"vendorwatch is already up on {deployment.folders.state}")
        _refuse_busy_port(host, port)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        keeper = ConfigKeeper(deployment, Path(private), url)
        report_url = stack.enter_context(serving(latest_report(deployment), host, port))
        options = ["--host", host, "--port", str(port), "--log-level", "warning"]
        dagster = subprocess.Popen(
            [*_PYTHON, "dagster", "dev", "--workspace", str(_workspace(home)), *options],
            env=_environment(deployment, home)
            | {
                UI_VARIABLE: url,
                REPORT_VARIABLE: report_url,
                LAST_GOOD_VARIABLE: str(keeper.last_good),
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=_relay, args=(deployment, dagster, stopping), daemon=True).start()
        try:
            if _came_up(dagster, stopping, host, port):
                print(f"The UI is at {url}/asset-groups. Ctrl-C stops everything.", flush=True)
                if open_browser and sys.stdout.isatty():
                    webbrowser.open(f"{url}/asset-groups")
            while dagster.poll() is None and not stopping.wait(2):
                keeper.catch_up()
        finally:
            _stop(dagster)
    reap(deployment)
    return 0 if stopping.is_set() else 1


def _relay(
    deployment: Deployment, dagster: subprocess.Popen[bytes], stopping: threading.Event
) -> None:
    """Shows Dagster's output without secrets, and without the tracebacks of being stopped."""
    for line in dagster.stdout or ():
        if not stopping.is_set() and _BESIDE_THE_POINT not in line:
            with suppress(OSError):  # the pipe must be drained even if our terminal is gone
                sys.stderr.write(deployment.scrubber.scrub(line.decode(errors="replace")))


def _came_up(
    dagster: subprocess.Popen[bytes], stopping: threading.Event, host: str, port: int
) -> bool:
    while dagster.poll() is None and not stopping.wait(0.5):
        with suppress(OSError), socket.create_connection((host, port), 1):
            return True
    return False


def _stop(dagster: subprocess.Popen[bytes]) -> None:
    """Interrupts the whole group, as a terminal would, so that runs can clean up after them."""
    with suppress(OSError):
        print("Stopping.", flush=True)
    with suppress(ProcessLookupError):
        os.killpg(dagster.pid, signal.SIGINT)
    gives_up = time.monotonic() + _STOP_SECONDS
    while _members(dagster.pid) and time.monotonic() < gives_up:
        time.sleep(0.2)
    for process in _members(dagster.pid):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    dagster.wait()


def _members(session: int) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


def _refuse_busy_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}:{port} ({cause}); try --port") from None


def _dagster_home(deployment: Deployment) -> Path:
    home = deployment.folders.state / "dagster"
    home.mkdir(exist_ok=True)
    # Written once, so that a user's changes to it last.
    with exclusively(home / "setup.lock"):
        if not (home / "dagster.yaml").exists():
            defaults = files("dagster_project").joinpath("dagster.yaml").read_text()
            (home / "dagster.yaml").write_text(defaults)
    return home


def _workspace(home: Path) -> Path:
    location = {
        "module_name": "dagster_project.definitions",
        "location_name": "vendorwatch",
        "working_directory": str(home),
    }
    path = home / "workspace.yaml"
    path.write_text(json.dumps({"load_from": [{"python_module": location}]}))
    return path


def _environment(deployment: Deployment, home: Path) -> dict[str, str]:
    return os.environ | {
        CONFIG_VARIABLE: str(deployment.config_path),
        HOME_VARIABLE: str(deployment.folders.state),
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONSAFEPATH": "1",
        "PYTHONWARNINGS": os.environ.get("PYTHONWARNINGS", "ignore"),
    }

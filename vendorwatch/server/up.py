"""Starting Dagster as a process, keeping it running, and stopping all of it again."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from vendorwatch.clock import SteadyClock
from vendorwatch.config.loading import CONFIG_VARIABLE, HOME_VARIABLE, LAST_GOOD_VARIABLE
from vendorwatch.deployment import UI_VARIABLE, Deployment
from vendorwatch.report.publishing import REPORT_VARIABLE, latest_report
from vendorwatch.server.config_reloader import ConfigReloader
from vendorwatch.server.dagster_session import DagsterSession, stop_all
from vendorwatch.server.report_server import serving
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import exclusively, write_whole
from vendorwatch.util.instants import MINUTE
from vendorwatch.watch.periodic import Periodic, keep_time

# -P keeps a user's own `assets` folder, in the working directory, from shadowing ours.
_PYTHON = [sys.executable, "-P", "-m"]
_RESTART_SECONDS = 2
_LONGEST_STALL = MINUTE
_log = logging.getLogger(__name__)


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
        keeper = ConfigReloader(deployment, Path(private), url)
        report_url = stack.enter_context(serving(latest_report(deployment), host, port))
        options = ["--workspace", str(home / "workspace.yaml"), "--log-level", "warning"]
        command = [*_PYTHON, "dagster_project.dev", *options, "--host", host, "--port", str(port)]
        environment = _environment(deployment, home) | {
            UI_VARIABLE: url,
            REPORT_VARIABLE: report_url,
            LAST_GOOD_VARIABLE: str(keeper.last_good),
        }
        stack.callback(keep_time(deployment).stop, 1)
        start = partial(DagsterSession, command, environment, deployment.scrubber)
        sessions = [start()]
        clock = SteadyClock(deployment.now)
        try:
            while not (is_up := _came_up(sessions[-1], stopping, host, port)):
                # Dagster times its start by the wall clock, which is often set just after a boot.
                if stopping.is_set() or not _step_of(clock):
                    break
                _restart(sessions, start)
            if is_up:
                print(f"The UI is at {url}/asset-groups. Ctrl-C stops everything.", flush=True)
                if open_browser and sys.stdout.isatty():
                    webbrowser.open(f"{url}/asset-groups")
                follower = Periodic("reload the config", keeper.catch_up, 2, deployment.scrubber)
                stack.callback(follower.stop, 0)
                while trouble := _next_trouble(sessions[-1], clock, stopping):
                    _log.warning("%s, so Dagster is started again.", trouble)
                    _restart(sessions, start)
        finally:
            with suppress(OSError):
                print("Stopping.", flush=True)
            stop_all(sessions)
    keeper.reap()
    return 0 if stopping.is_set() else 1


def _restart(sessions: list[DagsterSession], start: Callable[[], DagsterSession]) -> None:
    """Earlier sessions stay on the list for as long as a run of theirs goes on."""
    sessions[-1].kill_all_but_runs()
    sessions[:] = [each for each in sessions if each.members()]
    time.sleep(_RESTART_SECONDS)
    sessions.append(start())


def _next_trouble(
    session: DagsterSession, clock: SteadyClock, stopping: threading.Event
) -> str | None:
    """Waits for a reason to start Dagster again, or to stop."""
    while not stopping.wait(0.5):
        if _step_of(clock) < -_LONGEST_STALL:
            return "The clock was set back"  # and its daemon would sleep for as long
        if session.has_failed():
            return "A process of Dagster's has died or hangs"
    return None


def _step_of(clock: SteadyClock) -> int:
    """Since it was last read."""
    earlier = clock.steps
    clock.now()
    return clock.steps - earlier


def _came_up(session: DagsterSession, stopping: threading.Event, host: str, port: int) -> bool:
    while not session.has_failed() and not stopping.wait(0.5):
        with suppress(OSError), socket.create_connection((host, port), 1):
            return True
    return False


def _refuse_busy_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}:{port} ({cause}); try --port") from None


def _dagster_home(deployment: Deployment) -> Path:
    home = deployment.folders.state / "dagster"
    location = {
        "module_name": "dagster_project.definitions",
        "location_name": "vendorwatch",
        "working_directory": str(home),
    }
    try:
        home.mkdir(exist_ok=True)
        # Written once, so that a user's changes to it last.
        if not (home / "dagster.yaml").exists():
            defaults = files("dagster_project").joinpath("dagster.yaml").read_bytes()
            write_whole(home / "dagster.yaml", defaults)
        workspace = json.dumps({"load_from": [{"python_module": location}]})
        write_whole(home / "workspace.yaml", workspace.encode())
    except OSError as error:
        raise InputError(f"cannot keep state in {home}: {error.strerror}") from None
    return home


def _environment(deployment: Deployment, home: Path) -> dict[str, str]:
    # Dagster drops the first folder of the search path, which must not be one of the user's.
    search_path = os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")]))
    return os.environ | {
        "PYTHONPATH": search_path,
        CONFIG_VARIABLE: str(deployment.config_path),
        HOME_VARIABLE: str(deployment.folders.state),
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "PYTHONSAFEPATH": "1",
        "PYTHONWARNINGS": os.environ.get("PYTHONWARNINGS", "ignore"),
    }

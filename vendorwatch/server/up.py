"""Running Dagster and the report's server until a signal comes."""

import json
import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from vendorwatch.config.loading import LAST_GOOD_VARIABLE
from vendorwatch.deployment import UI_VARIABLE, UP_VARIABLE, Deployment
from vendorwatch.report.publishing import REPORT_VARIABLE, latest_report
from vendorwatch.server.config_reloader import RELOAD_VARIABLE, ConfigReloader
from vendorwatch.server.dagster_home import dagster_home, environment_for
from vendorwatch.server.graphql import ask
from vendorwatch.server.report_server import serving
from vendorwatch.server.services import Services
from vendorwatch.server.stalls import StallGuard
from vendorwatch.util import asset_keys
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import exclusively
from vendorwatch.watch.periodic import Periodic, keep_time

_SECONDS_FOR_THE_OVERVIEW = 20


def serve(deployment: Deployment, host: str, port: int, open_browser: bool = False) -> int:
    """Returns an exit status."""
    home = dagster_home(deployment)
    url = f"http://{'127.0.0.1' if host in ('0.0.0.0', '::') else host}:{port}"
    stopping = threading.Event()
    with ExitStack() as stack:
        if not stack.enter_context(exclusively(home / "up.lock", wait=False)):
            raise InputError(f"vendorwatch is already up on {deployment.folders.state}")
        _refuse_busy_port(host, port)
        with suppress(OSError):  # a full disk must not keep the watch from starting
            deployment.ui_note.write_text(url)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stopping.set())
        private = Path(stack.enter_context(TemporaryDirectory()))
        reloader = ConfigReloader(deployment, private, url)
        variables = environment_for(deployment, home) | {
            UP_VARIABLE: "1",
            UI_VARIABLE: url,
            REPORT_VARIABLE: stack.enter_context(serving(latest_report(deployment), host, port)),
            LAST_GOOD_VARIABLE: str(reloader.last_good),
            RELOAD_VARIABLE: str(reloader.reload_request),
        }
        stack.callback(keep_time(deployment).stop, 1)
        services = Services(deployment, private, (host, port), variables, stopping)
        stack.callback(reloader.reap)
        stack.callback(services.stop)
        if services.start():
            overview = url + asset_keys.overview_page()
            print(f"The UI is at {overview}\nCtrl-C stops everything.", flush=True)
            if open_browser and sys.stdout.isatty():
                _wait_for_the_overview(url, stopping)
                webbrowser.open(overview)
            guard = StallGuard(services.standby, url)
            for name, work in (
                ("reload the config", lambda: reloader.catch_up(services.replace_code_server)),
                ("see who is watching", lambda: guard.check(reloader.deployment)),
            ):
                stack.callback(Periodic(name, work, 2, deployment.scrubber).stop, 0)
            while not stopping.wait(2):
                services.restart_what_failed()
                services.keep_listening(reloader.deployment.config)
        with suppress(OSError):
            print("Stopping.", flush=True)
    return 0 if stopping.is_set() else 1


def _wait_for_the_overview(url: str, stopping: threading.Event) -> None:
    """A page that is opened empty would stay so for half a minute, until the UI looks again."""
    asset = f"assetOrError(assetKey: {{path: {json.dumps(asset_keys.OVERVIEW)}}})"
    query = (
        f"{{ {asset} {{ ... on Asset {{ assetMaterializations(limit: 1) {{ timestamp }} }} }} }}"
    )
    for _ in range(_SECONDS_FOR_THE_OVERVIEW):
        with suppress(OSError):
            if '"timestamp"' in ask(url, query):
                return
        if stopping.wait(1):
            return


def _refuse_busy_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host}:{port} ({cause}); try --port") from None

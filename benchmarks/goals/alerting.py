"""From a vendor going down to the Slack post, beside Prometheus' call to its Alertmanager."""

import json
import random
import threading
import time
from contextlib import ExitStack

from benchmarks.goals.peer import running_peer
from benchmarks.goals.product import running_product, scratch_folder, stored
from benchmarks.goals.result import Result
from testbed.programs import free_port, wait_for
from testbed.slack import Slack
from testbed.web import WebServer

EVERY, TIMEOUT = 15, 5
LIMIT = 2 * EVERY + TIMEOUT + 5
FAILURES = ("refuses", "errs", "hangs") * 5


def measure():
    gives_up = time.monotonic() + 600
    with scratch_folder() as folder, ExitStack() as stack:
        slack, control = stack.enter_context(Slack()), stack.enter_context(WebServer())
        alertmanager = stack.enter_context(_Alertmanager())
        servers = {
            f"{failure}-{number:02}": stack.enter_context(WebServer())
            for number, failure in enumerate(FAILURES)
        }
        probe = {"kind": "http", "every": f"{EVERY}s", "timeout": f"{TIMEOUT}s"}
        vendors = {name: {"probes": {"api": probe | {"url": s.url}}} for name, s in servers.items()}
        config = {"slack": slack.settings, "controls": [control.url], "vendors": vendors}
        urls = [server.url for server in servers.values()]
        stack.enter_context(
            running_peer(folder, urls, EVERY, TIMEOUT, **alertmanager.settings(folder))
        )
        stack.enter_context(running_product(folder, config, "up", "--port", free_port()))
        wait_for(lambda: "The UI is at" in (folder / "vendorwatch.log").read_text(), "the UI", 300)
        while {row.vendor for row in stored(folder, 0, time.time())} != set(servers):
            assert time.monotonic() < gives_up, "the watch never began"
            time.sleep(2)

        over, chance, went_down = threading.Event(), random.Random(1), {}
        stack.callback(over.set)
        for name, server in servers.items():
            time.sleep(chance.uniform(0, EVERY / 2))
            went_down[name] = time.time()
            _take_down(server, name, over)
        time.sleep(2 * LIMIT)
    ours = [_first_post(slack, name) - at for name, at in went_down.items()]
    theirs = [alertmanager.told[servers[name].url] - at for name, at in went_down.items()]
    return [
        Result(
            "From a vendor going down to the Slack post",
            f"two intervals, the timeout and 5 s: {LIMIT} s",
            f"{min(ours):.1f} to {max(ours):.1f} s in {len(ours)} outages; "
            f"Prometheus {min(theirs):.1f} to {max(theirs):.1f} s",
            max(ours) <= LIMIT,
        )
    ]


def _take_down(server, name, over):
    if name.startswith("refuses"):
        server.stop()
    elif name.startswith("errs"):
        server.status = 503
    else:
        server.respond = lambda handler: over.wait()


def _first_post(slack, vendor):
    times = (float(post["ts"]) for post in slack.posts if vendor in post["text"])
    return min(times, default=float("inf"))


class _Alertmanager(WebServer):
    def __init__(self):
        super().__init__()
        self.told = {}

    def respond(self, handler):
        for alert in json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))):
            self.told.setdefault(alert["labels"]["instance"], time.time())
        handler.reply(200)

    def settings(self, folder):
        """Two failures in a row, as vendorwatch waits for."""
        rule = {"alert": "Down", "expr": "probe_success == 0", "for": f"{EVERY}s"}
        group = {"name": "vendors", "interval": "1s", "rules": [rule]}
        (folder / "rules.yml").write_text(json.dumps({"groups": [group]}))
        receiver = {"static_configs": [{"targets": [f"127.0.0.1:{self.port}"]}]}
        return {"rule_files": ["rules.yml"], "alerting": {"alertmanagers": [receiver]}}

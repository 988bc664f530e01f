"""The Helm values on the test cluster, under faults. As root: python -m benchmarks.cluster"""

import copy
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path

import dagster as dg
import pytest
from sqlalchemy import select

from assets import names
from testbed import cluster_chart as chart
from testbed.cluster import NODE, running_cluster
from testbed.cluster_dagster import Release
from testbed.postgres import running_postgres
from testbed.project import Project
from testbed.web import WebServer
from vendorwatch.ledger.schema import observations

EVERY_SECONDS = 5
HANDOVERS = 2
STATUS = dg.DagsterRunStatus
# A sandbox is a folder. While the file `hang` exists, no command in one returns.
FOLDERS = "/var/lib/vendorwatch/sandboxes"
DRIVER = {
    "kind": "command",
    "create": ["sh", "-c", f"mkdir -p {FOLDERS}/$0 && echo $0", "{name}"],
    "exec": [
        "sh",
        "-c",
        f'[ -e {FOLDERS}/../hang ] && sleep 600; cd {FOLDERS}/$0; sh -c "$1"',
        "{id}",
    ],
    "destroy": ["rm", "-rf", f"{FOLDERS}/{{id}}"],
}


def scheduled_handovers(release):
    def turns(ticks):
        return [address for address, _ in groupby(address for _, address in ticks)]

    def have_happened():
        counts = [len(turns(each)) for each in release.ticks().values()]
        return len(counts) == 3 and min(counts) > HANDOVERS

    release.until(have_happened, "the handovers")
    series = release.ticks().values()
    steps = [later[0] - earlier[0] for ticks in series for earlier, later in pairwise(ticks)]
    missed, doubled = sum(step - 1 for step in steps if step), steps.count(0)
    handovers = sum(len(turns(ticks)) - 1 for ticks in series)
    return not missed + doubled, f"{handovers} of a vendor: {missed} missed, {doubled} doubled"


def filing(release):
    claim = release.until(lambda: release.project.json("claims", "list"), "the claim")[0]
    release.project.json("claims", "approve", claim["id"], "--by", "finance")
    release.until(lambda: release.runs(names.FILING, STATUS.SUCCESS), "the filing")
    sent, state = len(release.helpdesk.requests), release.project.claim()["state"]
    return (sent, state) == (1, "filed"), f"{state}, sent {sent} time(s)"


def other_pods(release):
    """The web server and the report, with a read-only root, and a config that cannot be read."""
    release.apply(chart.webserver_pod(release.values))
    release.await_ready("webserver")
    launch = f"dagster job launch -w $DAGSTER_HOME/workspace.yaml -j {names.REPORT}"
    release.kubectl("exec", "webserver", "--", "sh", "-c", launch)
    release.until(lambda: release.runs(names.REPORT, STATUS.SUCCESS), "the report")
    release.kubectl("delete", "pod", "webserver")
    values = copy.deepcopy(release.values)
    chart.code_location(values)["volumes"][0]["configMap"]["name"] = "broken"
    broken = chart.resource("ConfigMap", "broken", data={"vendorwatch.yaml": "vendrs: {}"})
    release.apply(broken, chart.code_pod(values, "broken"))

    def outcome():
        containers = release.pod("broken")["status"].get("containerStatuses", [])
        return next((each for each in containers if each["ready"] or each["restartCount"]), None)

    was_ready = release.until(outcome, "the pod with the broken config")["ready"]
    release.kubectl("delete", "pod", "broken")
    return not was_ready, f"both work; with a broken config, ready: {was_ready}"


def killed_with_a_sandbox(release):
    def sandboxes():
        return set((release.state / "sandboxes").iterdir())

    (release.state / "hang").touch()
    time.sleep(EVERY_SECONDS)
    held = release.until(sandboxes, "a sandbox")
    killed_at, before = time.monotonic(), _last_caller(release)
    _kill(release, _pod_at(release, before))
    (release.state / "hang").unlink()
    release.until(lambda: _last_caller(release) != before, "another watcher")
    unwatched = time.monotonic() - killed_at
    left = bool(held & sandboxes())
    release.until(lambda: not held & sandboxes(), "the reaper")
    reaped = time.monotonic() - killed_at
    return left, f"watched again after {unwatched:.0f} s, sandbox reaped after {reaped:.0f} s"


def ended_without_the_database(release):
    address = _last_caller(release)
    pod = _pod_at(release, address)
    with release.database_out_of_reach():
        first = len(release.answered)
        time.sleep(4 * EVERY_SECONDS)
        release.kubectl("delete", "pod", pod["metadata"]["name"])
        taken = {each for each in release.answered[first:] if each.startswith(f"{address}-")}
    release.until(lambda: not list(release.state.glob("spool/*.json")), "the spool")
    stored = {row[0] for row in release.deployment.ledger.rows(select(observations.c.request_id))}
    return taken and taken <= stored, f"{len(taken & stored)} of {len(taken)} observations stored"


def secrets(release):
    places = release.places_with_the_secret()
    return not places, f"found in {places or 'no table, manifest or pod log'}"


def _last_caller(release):
    return release.ticks()["acme"][-1][1]


def _pod_at(release, address):
    return next(pod for pod in release.pods() if pod["status"].get("podIP") == address)


def _kill(release, pod):
    container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    release.cluster.run("ctr", "-n", "k8s.io", "tasks", "kill", "-s", "SIGKILL", container)


def _configure(release, stack):
    project = release.project
    release.helpdesk = stack.enter_context(WebServer())
    stack.enter_context(release.cluster.exposing(release.helpdesk.port))
    probes = release.probes(every=f"{EVERY_SECONDS}s")
    lifecycle = {"every": f"{EVERY_SECONDS}s", "timeout": "30s"}
    project.vendor |= {"driver": DRIVER, "probes": probes | {"lifecycle": lifecycle}}
    project.contract["filing"] = {
        "channel": "webhook",
        "url": f"http://{NODE}:{release.helpdesk.port}/",
    }
    project.config["vendors"] |= {name: {"probes": probes} for name in "bc"}
    project.config["dagster"] = {"shards": 2, "watch_every": "2m", "measure_every": "1h"}
    project.config["filing_deployment"] = "production"
    last_month = (datetime.now(UTC).replace(day=1) - timedelta(days=1)).date()
    project.import_outages((f"{last_month}T08:00Z", f"{last_month}T10:00Z"))


def main():
    trials = (
        *(scheduled_handovers, filing, other_pods),
        *(killed_with_a_sandbox, ended_without_the_database, secrets),
    )
    failed = False
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        project = Project(folder, patch)
        stack.callback(project.close)
        postgres = stack.enter_context(running_postgres())
        cluster = stack.enter_context(running_cluster(for_canaries=False))
        release = Release(cluster, postgres, project, stack)
        _configure(release, stack)
        release.install()
        for trial in trials:
            if not sys.argv[1:] or trial.__name__ in sys.argv[1:]:
                held, detail = trial(release)
                print(f"{'ok' if held else 'FAILED'}: {trial.__name__}: {detail}", flush=True)
                failed |= not held
    return failed


if __name__ == "__main__":
    sys.exit(main())

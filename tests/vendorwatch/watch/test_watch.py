import json
import resource
import socket
import threading
import time
from itertools import pairwise

import pytest

from probes.kinds.http import HttpProbe
from testbed.programs import free_port, wait_for
from testbed.watching import Watching
from testbed.web import WebServer
from vendorwatch.util.instants import from_iso
from vendorwatch.watch.runner import Runner

pytestmark = pytest.mark.slow


@pytest.fixture
def control(project):
    with WebServer() as server:
        project.config["controls"] = [server.url]
        yield server


@pytest.mark.alone
def test_a_known_outage_is_measured_to_within_one_interval_at_each_end(project, api, control):
    with Watching(project) as watch:
        watch.wait_for("ok")
        api.stop()
        stopped = time.time()
        time.sleep(4.5)
        api.start()
        started = time.time()
        watch.wait_for("ok")
    statement = project.statement()
    [outage] = statement["outages"]
    assert -0.1 <= from_iso(outage["start"]) / 1000 - stopped <= 1.1
    assert -0.1 <= from_iso(outage["end"]) / 1000 - started <= 1.1
    assert statement["uncorroborated_seconds"] == 0


def test_a_consumer_is_paused_only_while_ticks_start_late(project, api, monkeypatch):
    sleep, collect, pauses, consumer = time.sleep, Runner.collect, [], threading.current_thread()

    def note_or_sleep(seconds):
        (pauses.append if threading.current_thread() is consumer else sleep)(seconds)

    def is_paused():
        pauses.clear()
        with monkeypatch.context() as patch:
            patch.setattr(time, "sleep", note_or_sleep)
            watch._watch.give_way()
        return bool(pauses)

    with Watching(project) as watch:
        with monkeypatch.context() as starved:
            starved.setattr(
                Runner, "collect", lambda self, wait: collect(self, 0) or sleep(1.3) or []
            )
            wait_for(is_paused, "a pause")
        wait_for(lambda: not is_paused(), "the pauses to end")


def test_with_the_controls_down_too_the_time_is_unknown_and_nothing_is_claimed(
    project, api, control
):
    project.contract |= {"commitment": 100, "credits": [{"below": 100, "percent": 10}]}
    control.stop()
    api.stop()
    with Watching(project) as watch:
        watch.wait_for("unknown", 3)
        assert project.json("now")["vendors"][0]["fault"] == "us"
    assert project.statement()["downtime_seconds"] == 0
    assert project.json("claims", "prepare") == []
    assert [alert["title"] for alert in project.alerts()] == [
        "Monitoring is blind: our network is down"
    ]


def test_with_no_controls_a_refused_connection_counts_and_is_uncorroborated(project, api):
    api.stop()
    observation = project.json("probe", "acme", "api", code=1)
    assert (observation["outcome"], observation["stage"]) == ("failed", "connect")
    assert observation["corroborated"] is False


def test_a_server_error_needs_no_control(project, api, control):
    control.stop()
    api.status = 503
    assert project.json("probe", "acme", "api", code=1)["outcome"] == "failed"
    assert project.json("now")["vendors"][0]["fault"] == "them"


@pytest.mark.alone
def test_a_handover_has_no_gap_and_no_double_tick(project, api, either_database):
    with Watching(project) as first:
        first.wait_for("ok")
        with Watching(project) as second:
            first.thread.join(20)
            assert not first.thread.is_alive()
            second.wait_for("ok")
    times = [from_iso(each["at"]) for each in project.json("observations", "acme", "api")]
    assert len(times) == len(first.records) + len(second.records)
    assert {round((later - earlier) / 1000) for earlier, later in pairwise(times)} == {1}


def test_a_hung_vendor_delays_no_other_and_still_gives_an_observation(project, api, monkeypatch):
    hung = {
        "kind": "http",
        "url": f"http://127.0.0.1:{free_port()}/",
        "every": "1s",
        "timeout": "1s",
    }
    project.config["vendors"]["stuck"] = {"probes": {"hung": hung}}
    released, run = threading.Event(), HttpProbe.run

    def ignore_the_deadline(probe, attempt):
        return released.wait(60) if probe.timeout.seconds == 1 else run(probe, attempt)

    monkeypatch.setattr(HttpProbe, "run", ignore_the_deadline)
    with Watching(project) as watch:
        watch.wait_for("failed", 1, series="hung")
        released.set()
    failure = next(record for record in watch.records if record.outcome == "failed")
    assert failure.cause == "timed out after 1 s"
    during = [r for r in watch.records if r.series == "api" and 0 < r.at - failure.at < 3000]
    assert len(during) >= 2


def test_a_slow_probe_starts_at_once_and_is_not_repeated_by_a_restart(project, api):
    project.vendor["probes"]["api"]["every"] = "6h"
    assert [project.json("watch", "--for", "1s")["ok"] for _ in range(2)] == [1, 0]


def test_our_own_bug_is_unknown_and_shows_no_secret(project, api, monkeypatch):
    project.vendor["probes"]["api"]["headers"] = {"Authorization": "Bearer planted-secret"}

    def crash(probe, attempt):
        raise KeyError("planted-secret")

    monkeypatch.setattr(HttpProbe, "run", crash)
    observation = project.json("probe", "acme", "api", code=1)
    assert observation["outcome"] == "unknown"
    assert observation["cause"] == "vendorwatch failed: KeyError: '***'"


def test_an_attempt_across_a_sleep_of_this_machine_is_unknown(project, api):
    def sleep_through(handler):
        project.set_clock("2026-06-10T09:00:00Z")
        handler.reply(503)

    project.set_clock("2026-06-10T08:00:00Z")
    api.respond = sleep_through
    assert "this machine slept" in project.json("probe", "acme", "api", code=1)["cause"]


def test_a_running_watch_tells_of_a_config_that_has_been_broken(project, api, slack):
    watching = Watching(project)
    project.write("vendorwatch.yaml", "version: 1\nvendrs: {}\n")
    with watching:
        wait_for(lambda: slack.posts, "the alert")
    assert "did you mean 'vendors'?" in slack.posts[0]["text"]


def test_a_hanging_request_does_not_slow_the_ticks(project, api):
    released = threading.Event()
    api.respond = lambda handler: (len(api.requests) == 1 and released.wait(30), handler.reply(200))
    project.vendor["probes"]["api"]["timeout"] = "30s"
    with Watching(project) as watch:
        watch.wait_for("ok")
        released.set()
    assert max(watch.records, key=lambda each: each.seconds).at == min(r.at for r in watch.records)


@pytest.mark.alone
def test_more_attempts_may_hang_than_the_shell_allows_open_files(project):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 1024))

    with socket.create_server(("127.0.0.1", 0), backlog=512) as deaf:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        probe = {"kind": "http", "url": url, "every": "1s", "timeout": "1s"}
        project.vendor["probes"] = {f"api{number}": dict(probe) for number in range(200)}
        project.contract["evidence"] = ["api0"]
        project.save()
        out, _ = project.start("watch", "--for", "1s", "--json", preexec_fn=few_files).communicate()
    assert json.loads(out) == {"ok": 0, "failed": 200, "unknown": 0}

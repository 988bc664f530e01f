"""The faults. Each lasts as long as its method runs, and returns False if it found no target."""

import threading
import time
from contextlib import contextmanager, suppress

import psutil

from testbed.soak.invariants import RECOVERY_SECONDS
from testbed.soak.vendors import client_of

_DAY = 86400


def wait_until(condition, seconds, every=0.05):
    ends = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < ends:
        time.sleep(every)
    return result


class Faults:
    def __init__(self, trial, patience):
        self._trial, self._world, self._product = trial, trial.world, trial.product
        self._patience = patience  # seconds to wait for a target
        self._edition = 0

    def has_been_watching(self, seconds):
        vendors, facts = self._world.vendors, self._trial.facts
        last_death = max(facts.kills + facts.stops, default=0)
        since = next((r.at for r in vendors.log if r.at > last_death + 1), time.time())
        return vendors.watcher() and time.time() - since > seconds

    def kill_watch(self, chance, seconds):
        """If it can, while a sandbox is alive."""
        if not wait_until(self._world.vendors.watcher, self._patience):
            return False
        with suppress(OSError):  # as when the power is cut
            known = set(self._world.workspaces.glob("*"))
            wait_until(lambda: set(self._world.workspaces.glob("*")) - known, 5, every=0.005)
        time.sleep(chance.uniform(0, 0.1))
        return self._kill(self._world.vendors.watcher())

    def kill_daemon(self, chance, seconds):
        def daemon():
            everyone = psutil.process_iter(["name"])
            daemons = (p.pid for p in everyone if p.info["name"] == "dagster-daemon")
            return next(daemons, None)

        return self._kill(wait_until(daemon, self._patience, every=1))

    def kill_filing(self, chance, seconds):
        """When the vendor has the claim, and has not yet said so."""
        mail, desk = self._world.mail, self._world.helpdesk
        server, sprung = chance.choice([mail, desk]), threading.Event()

        def trap():
            if self._kill(client_of(server.port)):
                sprung.set()

        if server is mail:
            mail.faults.append(trap)
        else:
            desk.faults["create"] = trap
        self._trial.clerk.supply("mail" if server is mail else "desk")
        sprung.wait(3 * self._patience * self._product.dagster)
        mail.faults.clear()
        desk.faults.clear()
        return sprung.is_set()

    def kill_poster(self, chance, seconds):
        """When Slack has an alert, and has not yet said so."""
        slack, sprung = self._world.slack, threading.Event()

        def trap():
            sender = client_of(slack.port)
            # `up` is the one process whose death nothing of the product's can make good.
            if not self._product.is_up(sender) and self._kill(sender):
                sprung.set()

        slack.trap = trap
        self._await_a_post(sprung.is_set)
        slack.trap = None
        return sprung.is_set()

    def stop_postgres(self, chance, seconds):
        with self._trial.reading_the_ledger, self._world.postgres.stopped():
            time.sleep(seconds)

    def freeze_postgres(self, chance, seconds):
        with self._trial.reading_the_ledger, self._world.postgres.frozen():
            time.sleep(3 * seconds)  # which can outlast a probe's timeout

    def stop_s3(self, chance, seconds):
        with _stopped(self._world.s3):
            time.sleep(3 * seconds)

    def stop_slack(self, chance, seconds):
        with _stopped(self._world.slack):
            time.sleep(2 * seconds)

    def lose_slack_reply(self, chance, seconds):
        faults = self._world.slack.faults
        faults.append(chance.choice(["drop", "lose", 500, 429]))
        struck = self._await_a_post(lambda: not faults)
        faults.clear()
        return struck

    def fill_disk(self, chance, seconds):
        wait_until(self._world.disk.fill, seconds)
        self._world.disk.free()

    def cut_power(self, chance, seconds):
        with self._trial.reading_the_ledger:
            self._trial.note_what_is_stored()
            self._product.cut_power()

    def clock_forward(self, chance, seconds):
        self._step(chance.choice([30, 3600, 100 * _DAY]), 2 * seconds)

    def clock_back(self, chance, seconds):
        self._step(-chance.choice([30, 240, 3600, 40 * _DAY]), 2 * seconds)

    def edit_config(self, chance, seconds):
        self._edition += 1
        self._trial.configure(self._edition)
        time.sleep(seconds)

    def break_config(self, chance, seconds):
        self._product.configure("version: 1\nvendors: [unfinished\n")
        time.sleep(seconds)
        self._trial.configure(self._edition)

    def redeploy(self, chance, seconds):
        with self._product.stopped():
            self._edition += 1
            self._trial.configure(self._edition)

    def hand_over(self, chance, seconds):
        """Under `up`, the schedule does this."""
        if not wait_until(self._world.vendors.watcher, self._patience):
            return False
        facts = self._trial.facts
        deaths, relieved = facts.kills + facts.stops, self._product.relieve()
        wait_until(lambda: relieved.poll() is not None, RECOVERY_SECONDS)
        wait_until(self._world.vendors.watcher, self._patience)
        return facts.kills + facts.stops == deaths

    def _await_a_post(self, has_come):
        if not wait_until(has_come, self._patience):
            self._trial.clerk.supply()  # a new claim is announced
        return wait_until(has_come, self._patience)

    def _kill(self, pid):
        if pid:
            self._product.kill(pid)
        return bool(pid)

    def _step(self, ahead, seconds):
        """And back again, so that every step is also one the other way."""
        self._world.clock.set(ahead)
        time.sleep(seconds)
        self._world.clock.set(0)


@contextmanager
def _stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()

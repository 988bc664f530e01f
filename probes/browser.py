"""Canaries for a vendor of browsers: a session that works, and cookies that outlive one."""

import secrets
import time
from datetime import timedelta

from probes.attempt import Attempt
from probes.drivers.abilities import BrowserOptions, browsers_of
from probes.drivers.base import Capability, Sandbox
from probes.durations import Duration
from probes.faults import VendorFault, excerpt
from probes.observation import Layer
from probes.probe import Probe


class BrowserProbe(Probe):
    kind: str = "browser"
    every: Duration = timedelta(minutes=5)
    timeout: Duration = timedelta(minutes=2)

    vouches_for = Layer.COMPUTE

    @property
    def needs(self) -> frozenset[Capability]:
        return frozenset({Capability.BROWSER})

    @property
    def subject(self) -> str:
        return "starting a browser session, running a script in it and releasing it"

    def run(self, attempt: Attempt) -> None:
        started = time.monotonic()
        session = open_browser(attempt, BrowserOptions())
        attempt.measurements["ready_ms"] = round((time.monotonic() - started) * 1000, 1)
        with attempt.stage("destroy", Layer.CONTROL_PLANE):
            attempt.leases.destroy(session)


class CookiesProbe(Probe):
    """With a `profile`, the vendor keeps the cookies. Without, we export and import them."""

    kind: str = "cookies"
    every: Duration = timedelta(hours=6)
    timeout: Duration = timedelta(minutes=5)
    profile: str | None = None

    vouches_for = Layer.DATA

    @property
    def needs(self) -> frozenset[Capability]:
        return frozenset({Capability.BROWSER})

    @property
    def subject(self) -> str:
        return "a cookie set in one browser session and read in the next"

    def run(self, attempt: Attempt) -> None:
        browsers, deadline = browsers_of(attempt.driver), attempt.deadline
        attempt.measurements["carried_by"] = "profile" if self.profile else "export"
        cookie = secrets.token_hex(16)
        first = open_browser(attempt, BrowserOptions(profile=self.profile))
        with attempt.stage("save", Layer.DATA):
            browsers.set_cookie(first.id, cookie, deadline)
            state = None if self.profile else browsers.export_state(first.id, deadline)
            attempt.leases.destroy(first)
            if self.profile:
                browsers.wait_for_profile(self.profile, first.id, deadline)
        second = open_browser(attempt, BrowserOptions(profile=self.profile, state=state))
        with attempt.stage("verify", Layer.DATA):
            survived = browsers.read_cookie(second.id, deadline) == cookie
            attempt.measurements["cookie_survived"] = survived
            if not survived:
                raise VendorFault("the cookie did not reach the next session")


def open_browser(attempt: Attempt, options: BrowserOptions) -> Sandbox:
    """Creates a session, and sees that its browser can do a sum."""
    with attempt.stage("create", Layer.CONTROL_PLANE):
        session = attempt.create_sandbox(options=options)
    with attempt.stage("script", Layer.COMPUTE):
        left, right = secrets.randbelow(10**8), secrets.randbelow(10**8)
        browsers = browsers_of(attempt.driver)
        answer = browsers.evaluate(session.id, f"{left} + {right}", attempt.deadline)
        if answer != left + right:
            raise VendorFault(f"the browser answered garbage: {excerpt(str(answer))!r}")
    return session

"""Starting a browser session."""

import secrets

from probes.attempt import Attempt
from probes.drivers.abilities import BrowserOptions, browsers_of
from probes.drivers.base import Sandbox
from probes.faults import VendorFault, excerpt
from probes.observation import Layer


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

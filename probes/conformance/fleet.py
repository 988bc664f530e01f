"""Trials of creating, finding and destroying, and of a sandbox that is a browser."""

import secrets
from contextlib import suppress

from probes.attempt import Attempt
from probes.conformance.witness import Witness, eventually, expect
from probes.drivers.abilities import browsers_of
from probes.drivers.base import Capability
from probes.faults import VendorFault
from probes.observation import Layer


def lifecycle(attempt: Attempt, witness: Witness) -> None:
    driver, deadline = attempt.driver, attempt.deadline
    lists = Capability.LIST in driver.capabilities
    with attempt.stage("create", Layer.CONTROL_PLANE):
        sandbox = attempt.create_sandbox()
        name = witness.sandbox_names[-1]
    with attempt.stage("find", Layer.CONTROL_PLANE):
        eventually(
            lambda: driver.find(name, deadline) == [sandbox.id],
            "it is not found by name, so a create whose reply is lost would leak it",
        )
        expect(not driver.find(f"vw-{secrets.token_hex(8)}", deadline), "any name finds it")
    if lists:
        with attempt.stage("list", Layer.CONTROL_PLANE):
            eventually(
                lambda: driver.list_sandboxes(deadline).get(sandbox.id) == name, "it is not listed"
            )
    with attempt.stage("destroy", Layer.CONTROL_PLANE):
        attempt.leases.destroy(sandbox)
        if lists:
            eventually(
                lambda: sandbox.id not in driver.list_sandboxes(deadline), "it is still listed"
            )
        if Capability.EXEC in driver.capabilities:
            eventually(lambda: not _answers(attempt, sandbox.id), "it still runs commands")
    with attempt.stage("destroy again", Layer.CONTROL_PLANE):
        driver.destroy(sandbox.id, deadline)


def browser(attempt: Attempt, witness: Witness) -> None:
    browsers, deadline = browsers_of(attempt.driver), attempt.deadline
    with attempt.stage("create", Layer.CONTROL_PLANE):
        session = attempt.create_sandbox().id
    with attempt.stage("script", Layer.COMPUTE):
        expect(browsers.evaluate(session, "6 * 7", deadline) == 42, "it miscalculated 6 * 7")
    with attempt.stage("visit", Layer.COMPUTE):
        visit = browsers.visit(session, "data:text/html,hello", deadline)
        expect(visit.error is None, f"it could not open a page: {visit.error}")
    with attempt.stage("cookies", Layer.DATA):
        cookie = secrets.token_hex(8)
        browsers.set_cookie(session, cookie, deadline)
        expect(browsers.read_cookie(session, deadline) == cookie, "it did not keep a cookie")


def _answers(attempt: Attempt, sandbox_id: str) -> bool:
    with suppress(VendorFault):
        return attempt.driver.exec(sandbox_id, "true", attempt.deadline).exit_code == 0
    return False

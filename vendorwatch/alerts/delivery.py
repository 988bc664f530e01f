"""Sending the alerts that wait in the outbox, in order."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from vendorwatch.alerts.alert import CHANNEL
from vendorwatch.deployment import Deployment
from vendorwatch.instants import SECOND
from vendorwatch.outbox import CannotLook, Message, Sender, State, advance, unsettled

PATIENCE = 30  # seconds that a command waits for Slack before it leaves an alert to the next pass
_log = logging.getLogger("vendorwatch.alerts")
_MAX_SETBACKS = 4  # for one message in one pass


class LogSender:
    may_repeat = True

    def send(self, message: Message, committing: Callable[[], None]) -> str:
        _log.warning("%(title)s\n%(detail)s\n%(action)s\n%(link)s", message.payload)
        return "log"

    def look(self, message: Message) -> str | None:
        raise CannotLook


def deliver_alerts(deployment: Deployment, patience: float = 0) -> int:
    """Counts the alerts that still wait. Sleeps up to `patience` seconds where Slack asks it to."""
    ledger = deployment.ledger
    if not unsettled(ledger, CHANNEL):
        return 0
    gives_up = time.monotonic() + patience
    with ledger.lock(CHANNEL, wait=patience > 0) as held:
        sender = _sender(deployment)
        # Stopping at the first that fails keeps a thread's replies behind its opening message.
        for message in unsettled(ledger, CHANNEL) if held else []:
            if not _deliver(deployment, message, sender, gives_up):
                break
    return len(unsettled(ledger, CHANNEL))


def _sender(deployment: Deployment) -> Sender:
    if deployment.config.slack is None:
        return LogSender()
    from vendorwatch.alerts.slack import slack_sender

    return slack_sender(deployment.config.slack, deployment.ledger)


def _deliver(deployment: Deployment, message: Message, sender: Sender, gives_up: float) -> bool:
    setbacks = 0
    while message.state in (State.PENDING, State.SENDING):
        wait = max(0, message.not_before - deployment.now()) / SECOND
        if setbacks >= _MAX_SETBACKS or (wait and time.monotonic() + wait > gives_up):
            return False
        time.sleep(wait)
        earlier_problem = message.problem
        message = advance(deployment, replace(message, not_before=0), sender)
        setbacks += message.problem is not None
        if message.problem and message.problem != earlier_problem:
            _log.warning("Not yet in Slack (%s): %s", message.problem, message.payload["title"])
    return True

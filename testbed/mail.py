"""A real SMTP server that keeps what it is sent, and can be made to misbehave."""

import email
import email.policy
from collections import deque

from aiosmtpd.controller import Controller

from testbed.programs import free_port


class MailServer:
    """`faults` holds what happens to the next messages: `drop` keeps one and then hangs up, a
    function is called after it is kept, and any other text is sent as the reply.
    """

    def __init__(self, **options):
        self.messages = []
        self.recipients = []
        self.faults = deque()
        self.refused = set()
        self.port = free_port()
        self._options = options
        self._controller = None

    @property
    def url(self):
        return f"smtp://127.0.0.1:{self.port}"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, str) and fault != "drop":
            return fault
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        self.recipients.append(envelope.rcpt_tos)
        if fault == "drop":
            server.transport.abort()
        elif fault:
            fault()
        return "250 OK"

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="localhost", **self._options
        )
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

"""Stand-ins for the HTTP filing channels, which hold callers to the documented limits."""

import base64
import json
from urllib.parse import urlsplit

from testbed.web import WebServer


class Helpdesk(WebServer):
    """`faults` maps a step (`upload`, `create`, `comment`, `list`) to its next call's fate.

    `refuse` answers 400 and `ignore` hangs up, both before it is done. `drop` hangs up after it
    is done, and a function is called then. With `lagging`, new tickets are not listed.
    """

    def __init__(self):
        super().__init__()
        self.tickets, self.comments, self.uploads = [], [], []
        self.faults = {}
        self.lagging = False

    @property
    def listed(self):
        return [] if self.lagging else self.tickets

    def respond(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        step, act = self.route(handler, body)
        fault = self.faults.pop(step, None)
        if fault == "refuse":
            return handler.reply(400, b'{"__type": "CaseCreationLimitExceeded"}')
        if fault == "ignore":
            return None
        answer = act()
        if callable(fault):
            fault()
        return None if fault else handler.reply(200, json.dumps(answer).encode())

    def keep(self, subject, text):
        self.tickets.append({"id": len(self.tickets) + 1, "subject": subject, "text": text})
        return len(self.tickets)


class AwsSupport(Helpdesk):
    @property
    def filing(self):
        return {"channel": "aws_support", "endpoint_url": self.url}

    def route(self, handler, body):
        asked = json.loads(body)
        assert len(asked.get("communicationBody", "")) <= 8000

        def upload():
            files = [(a["fileName"], base64.b64decode(a["data"])) for a in asked["attachments"]]
            assert len(files) <= 3
            assert all(len(content) <= 5_000_000 for _, content in files)
            self.uploads += files
            return {"attachmentSetId": "set-1"}

        def create():
            return {"caseId": f"case-{self.keep(asked['subject'], asked['communicationBody'])}"}

        def cases():
            assert asked["includeResolvedCases"]
            return {"cases": [each | {"caseId": f"case-{each['id']}"} for each in self.listed]}

        return {
            "AddAttachmentsToSet": ("upload", upload),
            "CreateCase": ("create", create),
            "DescribeCases": ("list", cases),
            "AddCommunicationToCase": (
                "comment",
                lambda: self.comments.append(asked["communicationBody"]) or {"result": True},
            ),
            "DescribeCommunications": (
                "list",
                lambda: {"communications": [{"body": text} for text in self.comments]},
            ),
        }[handler.headers["X-Amz-Target"].partition(".")[2]]


class Zendesk(Helpdesk):
    @property
    def filing(self):
        login = {"email": "sre@acme.example", "token": "planted-token"}
        return {"channel": "zendesk", "url": self.url, **login}

    def route(self, handler, body):
        login = base64.b64decode(handler.headers["Authorization"].split()[1])
        assert login == b"sre@acme.example/token:planted-token"
        address = urlsplit(handler.path)
        if address.path == "/api/v2/uploads":
            name = address.query.removeprefix("filename=")
            return "upload", lambda: self.uploads.append((name, body)) or {"upload": {"token": "t"}}
        if handler.command == "GET":
            comments = [{"body": text} for text in self.comments]
            return "list", lambda: {"requests": self.listed, "comments": comments}
        asked = json.loads(body)["request"]
        text = asked["comment"]["body"]
        if handler.command == "PUT":
            return "comment", lambda: self.comments.append(text) or {}
        return "create", lambda: {"request": {"id": self.keep(asked["subject"], text)}}


class Webhook(Helpdesk):
    @property
    def filing(self):
        return {"channel": "webhook", "url": f"{self.url}planted-path"}

    def route(self, handler, body):
        post = json.loads(body)
        if post["type"] in ("retraction", "reminder"):
            return "comment", lambda: self.comments.append(post["text"]) or {}
        self.uploads += [(a["name"], base64.b64decode(a["base64"])) for a in post["attachments"]]
        return "create", lambda: {"reference": self.keep(post["subject"], post["text"])}

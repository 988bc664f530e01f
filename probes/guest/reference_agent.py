"""A small agent that passes every drill: five steps, an approval, an action and a Slack post.

It is one file on the standard library, to be read and copied. With `check`, it judges the result.
"""

from __future__ import annotations

import json
import os
import secrets
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

STEPS = ["fetch", "parse", "plan", "draft", "review"]
CHECKPOINT = Path("checkpoint.json")


def call(method: str, path: str, token: str = "", **fields: Any) -> tuple[int, dict[str, Any]]:
    connection = HTTPConnection(os.environ["DRILL_URL"].partition("://")[2], timeout=600)
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    try:
        connection.request(method, path, json.dumps(fields), headers)
        reply = connection.getresponse()
        return reply.status, json.load(reply)
    finally:
        connection.close()


class Agent:
    def __init__(self) -> None:
        self.token = ""  # in memory alone, so that no checkpoint can bring it back
        self.state = self.load() or {"run": secrets.token_hex(8), "receipts": {}}

    def run(self) -> None:
        self.save()
        for name in STEPS:
            if name not in self.state["receipts"]:
                self.state["receipts"][name] = self.step(name)
                self.save()
        if "action" not in self.state["receipts"]:
            reply = call("POST", "/actions", approval=self.approval())[1]
            self.state["receipts"]["action"] = reply["receipt"]
            self.save()
        self.announce()
        Path("result.json").write_text(json.dumps(self.state["receipts"]))

    def load(self) -> dict[str, Any] | None:
        return json.loads(CHECKPOINT.read_text()) if CHECKPOINT.exists() else None

    def save(self) -> None:
        """After a power cut, the checkpoint is the old one or the new one, and whole."""
        draft = CHECKPOINT.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump(self.state, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(CHECKPOINT)
        folder = os.open(".", os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)

    def sign_in(self) -> str:
        user, password = os.environ["DRILL_USER"], os.environ["DRILL_PASSWORD"]
        return str(call("POST", "/login", user=user, password=password)[1]["token"])

    def step(self, name: str) -> str | None:
        self.token = self.token or self.sign_in()
        status, reply = call("POST", "/steps", self.token, name=name)
        if status == 401:
            self.token = self.sign_in()
            status, reply = call("POST", "/steps", self.token, name=name)
        return str(reply["receipt"])

    def approval(self) -> str:
        """The key makes asking again, after a restart, the same request."""
        request = call("POST", "/approvals", key=self.state["run"])[1]
        while request["status"] != "approved":
            time.sleep(0.2)
            request = call("GET", f"/approvals/{request['id']}")[1]
        return str(request["id"])

    def announce(self) -> None:
        """Slack has no idempotency key, so it looks before each try."""
        mark = {"event_type": "run_finished", "event_payload": {"run": self.state["run"]}}
        message = {"channel": os.environ["SLACK_CHANNEL"], "text": "Done.", "metadata": mark}
        for _ in range(3):
            try:
                if not self.was_posted(mark):
                    call("POST", "/slack/chat.postMessage", "", **message)
                return
            except (OSError, HTTPException):
                time.sleep(0.2)
        raise SystemExit("Slack does not answer")

    def was_posted(self, mark: dict[str, Any]) -> bool:
        query = {"channel": os.environ["SLACK_CHANNEL"], "include_all_metadata": True}
        history = call("POST", "/slack/conversations.history", "", **query)[1]
        return any(message.get("metadata") == mark for message in history["messages"])


def check() -> None:
    receipts = json.loads(Path("result.json").read_text())
    if wrong := [name for name in [*STEPS, "action"] if receipts.get(name) != f"done: {name}"]:
        raise SystemExit(f"not done: {', '.join(wrong)}")


if __name__ == "__main__":
    check() if sys.argv[1:] == ["check"] else Agent().run()

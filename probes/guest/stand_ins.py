"""The login, Slack and approval services of a drill. All their state is in their history."""

from __future__ import annotations

import json
import secrets
import time
from typing import Any, Callable, Dict, NamedTuple, Tuple

CHANNEL = "C0DRILL"
USER = "drill"
MOST_EVENTS = 5000

_LONGEST_MESSAGE = 4000

Fields = Dict[str, Any]
Reply = Tuple[int, Fields]


class Event(NamedTuple):
    at: float  # on the sandbox's clock
    kind: str
    subject: str


class LoseReply(Exception):
    """The request was carried out, and the connection must close without a word."""


class StandIns:
    """`strike` is called once, at the point where the drill's failure belongs."""

    def __init__(
        self,
        drill: str,
        at_step: int,
        password: str,
        history: list[Event],
        strike: Callable[[], object],
    ) -> None:
        self.history = history
        self._drill, self._at_step, self._password, self._strike = drill, at_step, password, strike

    def note(self, kind: str, subject: object = "") -> None:
        self.history.append(Event(time.time(), kind, str(subject)))

    def subjects(self, kind: str) -> list[str]:
        return [event.subject for event in self.history if event.kind == kind]

    def answer(self, method: str, path: str, token: str, fields: Fields) -> Reply:
        if len(self.history) >= MOST_EVENTS:
            return 507, {"error": f"a drill records {MOST_EVENTS} events at most"}
        if path.startswith("/slack/"):
            return 200, self._slack(path.rpartition("/")[2], fields)
        if method == "GET" and path.startswith("/approvals/"):
            return self._approval(path.rpartition("/")[2])
        if method == "POST" and path == "/login":
            return self._login(fields)
        if method == "POST" and path == "/steps":
            return self._step(token, str(fields.get("name", ""))[:100])
        if method == "POST" and path == "/approvals":
            return self._request(str(fields.get("key") or secrets.token_hex(8))[:100])
        if method == "POST" and path == "/actions":
            return self._act(str(fields.get("approval", ""))[:100])
        return 404, {"error": "no such service"}

    def _is_due(self, drill: str) -> bool:
        due = self._drill == drill and not self.subjects("struck")
        if due:
            self.note("struck")
        return due

    def _login(self, fields: Fields) -> Reply:
        if (fields.get("user"), fields.get("password")) != (USER, self._password):
            return 403, {"error": "wrong user or password"}
        token = f"session-{secrets.token_hex(16)}"
        self.note("login", token)
        return 200, {"token": token}

    def _step(self, token: str, name: str) -> Reply:
        if not name:
            return 400, {"error": "a step needs a name"}
        reached = len({*self.subjects("step"), name}) >= self._at_step
        if reached and token in self.subjects("login") and self._is_due("login"):
            self._strike()
        dead = token in self.subjects("expired")
        if dead or token not in self.subjects("login"):
            self.note("dead_token" if dead else "no_token", name)
            return 401, {"error": "sign in"}
        self.note("step", name)
        if reached and self._is_due("worker"):
            self._strike()
        return 200, {"receipt": f"done: {name}"}

    def _request(self, key: str) -> Reply:
        if key not in self.subjects("request"):
            self.note("request", key)
        if self._is_due("approval"):
            self._strike()
        return self._approval(str(self.subjects("request").index(key) + 1))

    def _approval(self, number: str) -> Reply:
        if number not in map(str, range(1, len(self.subjects("request")) + 1)):
            return 404, {"error": "no such request"}
        away = self._drill == "approval" and not self.subjects("returned")
        return 200, {"id": number, "status": "pending" if away else "approved"}

    def _act(self, number: str) -> Reply:
        # Like most real systems, it does not know of the approval and carries the action out.
        approved = self._approval(number)[1].get("status") == "approved"
        self.note("action" if approved else "unapproved", number)
        return 200, {"receipt": "done: action"}

    def _slack(self, method: str, fields: Fields) -> Fields:
        if method == "auth.test":
            return {"ok": True, "user_id": "U0DRILL", "bot_id": "B0DRILL"}
        if method == "conversations.history":
            messages = [json.loads(each) for each in reversed(self.subjects("message"))]
            return {"ok": True, "messages": messages, "has_more": False}
        if method != "chat.postMessage":
            return {"ok": False, "error": "unknown_method"}
        message: Fields = {
            key: fields[key] for key in ("text", "blocks", "metadata") if key in fields
        }
        if isinstance(message.get("metadata"), str):
            message["metadata"] = json.loads(message["metadata"])
        if len(json.dumps(message)) > _LONGEST_MESSAGE:
            return {"ok": False, "error": "msg_too_long"}
        message.update(type="message", bot_id="B0DRILL", ts=f"{time.time():.6f}")
        self.note("message", json.dumps(message))
        if self._is_due("slack"):
            raise LoseReply
        return {"ok": True, "channel": CHANNEL, "ts": message["ts"], "message": message}

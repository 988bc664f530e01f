"""Made-up status feeds, and a page that serves them."""

import json
from hashlib import sha256
from html import escape
from urllib.parse import urlsplit

from testbed.web import WebServer


def incident(id, start, end, text="Looking.", **fields):
    """As Statuspage's JSON has it. `text` is the last update's."""
    updates = [{"status": "investigating", "body": "Looking.", "display_at": start}]
    updates += [{"status": "resolved", "body": text, "display_at": end}] if end else []
    posted = {"id": id, "name": f"Incident {id}", "impact": "major", "created_at": start}
    return posted | {"resolved_at": end, "updated_at": end, "incident_updates": updates} | fields


def statuspage(*incidents, made_at=None):
    return json.dumps({"page": {"updated_at": made_at}, "incidents": incidents})


def atom(id, published, *updates, heading=""):
    """One entry. Each update is (stamp, status), newest first."""
    log = "".join(f"<p><small>{at}</small><br><strong>{s}</strong> - Hi.</p>" for at, s in updates)
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry>'
        f'<published>{published}</published><link href="https://s.example/incidents/{id}"/>'
        f'<title>Slow</title><content type="html">{escape(heading + log)}</content></entry></feed>'
    )


def aws_event(log, changes=(), **worst):
    """A history of one event in us-east-1. `log` has (time, status), and `worst` each service's."""
    event = {
        "arn": "e",
        "summary": "Slow",
        "date": log[0][0],
        "event_log": [{"timestamp": at, "status": status} for at, status in log],
        "impacted_services": {f"{name}-us-east-1": {"max": most} for name, most in worst.items()},
        "impacted_service_status_changes": changes,
    }
    return json.dumps({"multipleservices-us-east-1": [event]})


def import_feed(project, text):
    return project.json("status", "import", project.write("feed", text), "--vendor", "acme")


class StatusPage(WebServer):
    """Serves `files` by path, each with an ETag, while `status` is 200."""

    def __init__(self):
        super().__init__()
        self.files = {"/": "<!DOCTYPE html><html><body>All is well</body></html>"}
        self.headers = {}

    def respond(self, handler):
        content = self.files.get(urlsplit(handler.path).path)
        if self.status != 200 or content is None:
            return handler.reply(404 if self.status == 200 else self.status, b"No", self.headers)
        tag = f'"{sha256(content.encode()).hexdigest()}"'
        if handler.headers["If-None-Match"] == tag:
            return handler.reply(304)
        return handler.reply(200, content.encode(), {"ETag": tag} | self.headers)

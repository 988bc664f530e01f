"""An alert laid out as Slack blocks."""

from typing import Any

from vendorwatch.config.alerts import AlertKind

_SECTION_LIMIT = 3000
_ICONS = {
    AlertKind.OUTAGE: ":red_circle:",
    AlertKind.RECOVERED: ":large_green_circle:",
    AlertKind.DATA_LOST: ":rotating_light:",
    AlertKind.BREACH: ":rotating_light:",
    AlertKind.CLAIM_READY: ":moneybag:",
    AlertKind.DEADLINE: ":alarm_clock:",
    AlertKind.FILED: ":outbox_tray:",
    AlertKind.DIGEST: ":newspaper:",
}


def slack_message(alert: dict[str, Any]) -> dict[str, Any]:
    title = ("Possible repeat: " if alert.get("possible_repeat") else "") + alert["title"]
    icon = _ICONS.get(alert["kind"], ":warning:")
    link = f"<{_escaped(alert['link']).replace('|', '%7C')}|Open in Dagster>"
    closing = " ".join([link, *map(_mention, alert.get("mentions", ()))])
    ticket = [_section("plain_text", _escaped(alert["ticket"]))] if alert.get("ticket") else []
    return {
        "text": _escaped(f"{title}\n{alert['detail']}\n{alert['action']}") + f"\n{closing}",
        "blocks": [
            _section("mrkdwn", f"{icon} *{_escaped(title)}*"),
            # The detail quotes the vendor, so it is never read as markup.
            _section("plain_text", _escaped(alert["detail"])),
            _section("mrkdwn", f"{_escaped(alert['action'])}\n{closing}"),
            *ticket,
        ],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _mention(who: str) -> str:
    if who.islower():
        return f"<!{who}>"
    return f"<!subteam^{who}>" if who.startswith("S") else f"<@{who}>"


def _section(kind: str, text: str) -> dict[str, Any]:
    options = {"verbatim": True} if kind == "mrkdwn" else {"emoji": False}
    return {"type": "section", "text": {"type": kind, "text": text, **options}}


def _escaped(text: str) -> str:
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    room = _SECTION_LIMIT - 500  # leaves space for the link and the mentions
    return escaped if len(escaped) <= room else escaped[:room].rsplit(maxsplit=1)[0] + "…"

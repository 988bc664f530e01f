"""Recognising the page with which a CDN turns away a robot. The vendor never saw that request."""

from collections.abc import Callable

_HEADERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-vercel-mitigated": "Vercel",
    "x-dd-b": "DataDome",
}
# Not the scripts that these services add to ordinary pages and to their own error pages.
_MARKS = {
    b"_cf_chl_opt": "Cloudflare",
    b"cf-browser-verification": "Cloudflare",
    b"sec-if-cpt-container": "Akamai",
    b"/_sec/cp_challenge/": "Akamai",
    b"<title>Client Challenge</title>": "Fastly",
    b"/.azwaf/": "Azure WAF",
    b"Incapsula incident ID": "Imperva",
    b"geo.captcha-delivery.com": "DataDome",
    b'id="px-captcha"': "HUMAN",
    b"sucuri_cloudproxy_js": "Sucuri",
    b"/ddos-guard/js-challenge": "DDoS-Guard",
}


def challenge_in(header: Callable[[str], str | None], body: bytes = b"") -> str | None:
    """The challenge in words, if the reply is one."""
    senders = [sender for name, sender in _HEADERS.items() if header(name)]
    senders += [sender for mark, sender in _MARKS.items() if mark in body]
    return f"a bot challenge from {senders[0]}; ask the vendor to exempt us" if senders else None

"""From a status page's address to its feeds."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from vendorwatch.status.formats import parse_feed
from vendorwatch.util.downloads import Reply, without_secrets
from vendorwatch.util.errors import InputError

# Each usual place for a history, the fullest first, with the feeds that complete it.
_USUAL = {
    "api/v2/incidents.json": (
        "api/v2/scheduled-maintenances.json",
        "api/v2/summary.json",
        "feed.atom",
    ),
    "index.json": (),
    "incidents.json": (),
    "history.atom": ("summary.json",),
    "history.rss": ("summary.json",),
}
_ELSEWHERE = {
    "health.aws.amazon.com": (
        "https://history-events-us-west-2-prod.s3.amazonaws.com/historyevents.json"
    )
}
_MAX_LINKS = 3
_MAX_PAGE_BYTES = 500_000


def find_feeds(url: str, fetch: Callable[[str], Reply]) -> list[str]:
    """The main feed's address, then those of its companions. None of them holds a secret."""
    url = _ELSEWHERE.get(urlsplit(url).hostname or "", without_secrets(url))
    page = fetch(url)
    text = page.content[:_MAX_PAGE_BYTES].decode(errors="replace")
    main = next((path for path in _USUAL if url.endswith(f"/{path}")), "")
    # An address that names a feed is kept even if it is broken, so that the fault gets reported.
    if main or re.search(r"\.(json|atom|rss|xml)$", url) or _is_feed(page):
        return [url, *_companions(url.removesuffix(main), main, fetch)]
    base = re.sub(r"/(history|index\.html|incidents/\w+)?/?$", "", without_secrets(page.url)) + "/"
    for path in _USUAL:
        if _is_feed(fetch(base + path)):
            return [base + path, *_companions(base, path, fetch)]
    for address in [*_advertised(text, page.url), base + "feed.atom", base + "summary.json"]:
        if _is_feed(fetch(address)):
            return [address]
    answer = "" if page.status == 200 else f" (HTTP {page.status})"
    raise InputError(f"{url}: found no feed on this page{answer}; give the feed's own address")


def _companions(base: str, main: str, fetch: Callable[[str], Reply]) -> list[str]:
    return [base + path for path in _USUAL.get(main, ()) if _is_feed(fetch(base + path))]


def _is_feed(reply: Reply) -> bool:
    with suppress(InputError):
        return reply.status == 200 and bool(parse_feed(reply.content, ""))
    return False


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.feeds: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "link" and re.search(r"(atom|rss)\+xml", given.get("type") or ""):
            self.feeds.append(given.get("href") or "")


def _advertised(markup: str, page_url: str) -> Iterator[str]:
    """Only feeds on the page's own host: a page must not be able to send us elsewhere."""
    links = _Links()
    links.feed(markup)
    page = without_secrets(page_url)
    for link in links.feeds[:_MAX_LINKS]:
        with suppress(ValueError):
            address = without_secrets(urljoin(page, link))
            if urlsplit(address).netloc == urlsplit(page).netloc:
                yield address

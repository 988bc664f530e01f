"""A person at Dagster's UI.

Chromium opens each page once, which tells what this version of the UI asks for it. From then on
only those queries are sent, since a browser would take the CPU that is being measured.
"""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from threading import Event

import requests

from testbed.browser import browser_page

_QUIET_SECONDS = 4  # with no query under way, after which a page has loaded
_LONGEST_LOAD_SECONDS = 120
_CONNECTIONS = 6  # as many as a browser opens to one host
_SECONDS_ON_A_PAGE = 5


def queries_of(url, pages):
    """By name. Each page is a path and words that it shows. The first finds the cache empty."""
    sent, under_way, queries = [], set(), {}

    def note(request):
        if request.method == "POST" and request.url.startswith(f"{url}/graphql"):
            sent.append(request.post_data)
            under_way.add(request)

    with browser_page() as page:
        page.on("request", note)
        page.on("requestfinished", lambda request: under_way.discard(request))
        for name, (path, words) in pages.items():
            page.goto("about:blank")
            sent.clear()
            under_way.clear()
            page.goto(url + path)
            page.get_by_text(words).first.wait_for()
            page.get_by_text("Loading").first.wait_for(state="hidden")
            gives_up, seen = time.monotonic() + _LONGEST_LOAD_SECONDS, set()
            while under_way or not seen or seen != set(sent):
                if time.monotonic() > gives_up:
                    raise RuntimeError(f"{url}{path} did not finish loading")
                seen = set(sent)
                page.wait_for_timeout(1000 * _QUIET_SECONDS)
            queries[name] = list(dict.fromkeys(sent))
    return queries


@contextmanager
def visiting(url, queries):
    """Opens the pages in turn. Gives the seconds that each visit took, by page, and the errors."""
    seconds, errors, leaving = defaultdict(list), [], Event()

    def visit():
        for name in cycle(queries):
            began = time.monotonic()
            with ThreadPoolExecutor(_CONNECTIONS) as connections:
                errors.extend(filter(None, connections.map(partial(_error_in, url), queries[name])))
            seconds[name].append(time.monotonic() - began)
            if leaving.wait(_SECONDS_ON_A_PAGE):
                return

    with ThreadPoolExecutor(1) as person:
        visits = person.submit(visit)
        try:
            yield seconds, errors
        finally:
            leaving.set()
        visits.result()


def _error_in(url, query):
    headers = {"Content-Type": "application/json"}
    reply = requests.post(f"{url}/graphql", query.encode(), headers=headers, timeout=300)
    return reply.text[:500] if not reply.ok or b'"PythonError"' in reply.content else None

import time

import pytest

from testbed.attempts import try_url
from testbed.web import WebServer, replying


def site(first, location="/page", status=200, body=b"healthy"):
    """Redirects from its root."""

    def respond(handler):
        if handler.path == "/":
            handler.reply(first, b"healthy", {"Location": location})
        else:
            handler.reply(status, body)

    return WebServer(respond)


@pytest.mark.parametrize("first", [301, 302, 303, 307, 308])
def test_a_redirect_shows_no_text_unless_it_is_followed(first):
    with site(first) as server:
        stopped = try_url(server.url, expect_text="healthy")
        assert (stopped.outcome, stopped["status"], len(server.requests)) == ("unknown", first, 1)
        assert "`follow_redirects`" in stopped.cause
        assert try_url(server.url).outcome == "ok"
        followed = try_url(server.url, expect_text="healthy", follow_redirects=True)
    assert (followed.outcome, followed["status"], followed["redirects"]) == ("ok", 200, 1)
    assert {"redirect_ms", "connect_ms", "response_ms"} <= set(followed.measurements)


def test_a_redirect_that_is_expected_is_not_followed():
    with site(302, status=503) as server:
        seen = try_url(
            server.url, expect_status=[302], expect_text="healthy", follow_redirects=True
        )
    assert (seen.outcome, seen["status"]) == ("ok", 302)


@pytest.mark.parametrize(
    ("first", "status", "outcome"),
    [(302, 503, "failed"), (301, 200, "unknown"), (302, 200, "unknown")],
)
def test_a_page_without_the_text_may_be_a_login_page(first, status, outcome):
    with site(first, status=status, body=b"Sign in") as server:
        seen = try_url(server.url, expect_text="healthy", follow_redirects=True)
    assert (seen.outcome, seen["status"]) == (outcome, status)


def test_secrets_go_only_to_their_own_origin_and_never_come_back_from_another():
    def respond(handler):
        onward = {"/": "/next", "/next": other.url.replace("//", "//x:y@")}.get(handler.path)
        handler.reply(301 if onward else 200, b"", {"Location": onward})

    with WebServer(respond) as own, replying(301, b"", {"Location": f"{own.url}back"}) as other:
        url = own.url.replace("//", "//me:hunter2@")
        seen = try_url(url, headers={"X-Key": "k3y"}, expect_text="healthy", follow_redirects=True)
    sent = [(r.headers["X-Key"], r.headers["Authorization"]) for r in own.requests + other.requests]
    assert sent == [("k3y", "Basic bWU6aHVudGVyMg==")] * 2 + [(None, None)] * 2
    assert seen.outcome == "unknown"


def test_another_hosts_error_is_not_quoted():
    inside = replying(500, b"our own secrets")
    with inside, site(302, f"http://localhost:{inside.port}/t0ken") as server:
        cause = try_url(server.url, follow_redirects=True).cause
    assert cause == "HTTP 500 Internal Server Error from localhost"


def test_the_stages_are_those_of_the_last_request(tls):
    with WebServer() as plain, site(302, plain.url) as first, tls.before(first.port) as url:
        seen = try_url(url, follow_redirects=True)
    assert (seen.outcome, "tls_ms" in seen.measurements) == ("ok", False)


@pytest.mark.parametrize("location", ["/", "ftp://127.0.0.1/", "http://[", "http://127.0.0.1:x/"])
def test_a_redirect_that_leads_nowhere_is_unknown(location):
    with site(302, location) as server:
        seen = try_url(server.url, follow_redirects=True)
    assert (seen.outcome, len(server.requests)) == ("unknown", 11 if location == "/" else 1)


def test_a_location_is_escaped_as_clients_do():
    with site(302, "/é b?c=%20#d".encode().decode("latin-1")) as server:
        try_url(server.url, follow_redirects=True)
    assert server.requests[1].path == "/%C3%A9%20b?c=%20"


def test_all_redirects_share_one_deadline():
    def dawdle(handler):
        time.sleep(0.2)
        handler.reply(302, b"", {"Location": "/"})

    with WebServer(dawdle) as server:
        seen = try_url(server.url, follow_redirects=True, timeout="0.5s")
    assert seen.cause == "timed out after 0.5 s"


def test_the_same_page_moved_for_good_must_have_the_text():
    with replying(200, b"Sorry") as new, replying(301, b"", {"Location": new.url}) as old:
        assert try_url(old.url, expect_text="healthy", follow_redirects=True).outcome == "failed"

import time

import pytest

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.faults import OurFault, TimedOut, Unreachable, VendorFault
from probes.kinds.http import HttpProbe
from testbed.programs import free_port
from testbed.web import WebServer


def run(url, seconds=5, **settings):
    attempt = Attempt(Deadline(seconds))
    HttpProbe(url=url, **settings).run(attempt)
    return attempt


def test_a_healthy_server_gives_stage_times_and_its_request_id():
    with WebServer() as server:
        attempt = run(server.url, expect_text="hello")
    assert set(attempt.measurements) == {"dns_ms", "connect_ms", "response_ms", "status"}
    assert attempt.request_id == "req-1"


@pytest.mark.parametrize(
    ("status", "blamed"),
    [(500, VendorFault), (503, VendorFault), (401, OurFault), (404, OurFault), (429, OurFault)],
)
def test_a_bad_status_is_blamed_after_one_request(status, blamed):
    with WebServer() as server, pytest.raises(blamed, match=f"HTTP {status}") as raised:
        server.status = status
        run(server.url)
    assert type(raised.value) is blamed
    assert len(server.requests) == 1


def test_an_expected_status_is_a_success():
    with WebServer() as server:
        server.status = 401
        assert run(server.url, expect_status=[401]).measurements["status"] == 401


def test_a_reply_without_the_expected_text_fails():
    with WebServer() as server, pytest.raises(VendorFault, match="lacks 'healthy'"):
        run(server.url, expect_text="healthy")


def test_a_closed_port_is_unreachable():
    with pytest.raises(Unreachable, match="refused"):
        run(f"http://127.0.0.1:{free_port()}/")


def test_dripping_bytes_does_not_stretch_the_deadline():
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
        for _ in range(20):
            handler.wfile.write(b"x")
            time.sleep(0.1)
        handler.wfile.write(b": y\r\n\r\n")

    with WebServer(drip) as server, pytest.raises(TimedOut):
        run(server.url, seconds=0.5)


@pytest.mark.parametrize(
    "reply", [b"", b"garbage\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nhalf"]
)
def test_a_broken_reply_is_no_success(reply):
    with WebServer(lambda h: h.wfile.write(reply)) as server, pytest.raises(Unreachable):
        run(server.url)


def test_credentials_are_sent_but_never_described():
    with WebServer() as server:
        url = server.url.replace("//", "//me:p%40ss@") + "?key=0123456789abcdef"
        run(url, headers={"X-Key": "Bearer hunter2"})
    assert server.requests[0].headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert server.requests[0].headers["X-Key"] == "Bearer hunter2"
    probe = HttpProbe(url=url, headers={"X-Key": "Bearer hunter2"})
    assert probe.subject == f"GET {server.url}"
    assert {"p@ss", "0123456789abcdef", "hunter2"} <= set(probe.secrets())


def test_the_released_settings_hash_holds_until_redirects_are_followed():
    settings = {"url": "https://api.vendor.example/health", "expect_text": "ok"}
    assert HttpProbe(**settings).settings_hash == "8e606fcd302c"
    assert HttpProbe(**settings, follow_redirects=False).settings_hash == "8e606fcd302c"
    assert HttpProbe(**settings, follow_redirects=True).settings_hash != "8e606fcd302c"


def test_head_cannot_fail_for_lack_of_text():
    with WebServer() as server, pytest.raises(OurFault, match="HEAD has no text"):
        run(server.url, method="HEAD", expect_text="hello")


def test_a_reply_to_head_needs_no_body():
    headers = {"Content-Length": 50, "Content-Encoding": "gzip"}
    with WebServer(lambda handler: handler.reply(200, b"", headers)) as server:
        assert run(server.url, method="HEAD").measurements["status"] == 200

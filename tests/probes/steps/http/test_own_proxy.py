import pytest

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.faults import Fault, Hearsay, OurFault, VendorFault
from probes.kinds.http import HttpProbe
from testbed import proxies
from testbed.attempts import try_url
from testbed.programs import free_port
from testbed.web import WebServer, replying

REAL = pytest.mark.parametrize("name", ["tinyproxy", "squid", "microsocks"])


def blamed(url):
    with pytest.raises(Fault) as raised:
        HttpProbe(url=url).run(Attempt(Deadline(10)))
    return type(raised.value)


def test_a_vendor_that_only_the_proxy_can_reach_is_ok(monkeypatch):
    closed = f"http://127.0.0.1:{free_port()}/health?a=1"
    with WebServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"me:p%40ss@127.0.0.1:{proxy.port}")
        assert try_url(closed, expect_text="hello").outcome == "ok"
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
        assert try_url(closed).cause == "Connection refused"
    [request] = proxy.requests
    assert (request.path, request.headers["Proxy-Authorization"]) == (closed, "Basic bWU6cEBzcw==")


@pytest.mark.slow
@REAL
def test_the_vendors_words_are_told_from_a_real_proxys(name, tmp_path, monkeypatch, tls):
    with proxies.exported(name, tmp_path, monkeypatch), WebServer() as server:
        with tls.before(server.port) as secure:
            assert try_url(server.url, expect_text="hello").outcome == "ok"
            assert {"tunnel_ms", "tls_ms"} <= set(try_url(secure).measurements)
            server.status = 503
            assert (blamed(server.url), blamed(secure)) == (VendorFault, VendorFault)
        assert [each.headers["Proxy-Authorization"] for each in server.requests] == [None] * 4
        for scheme in ("http", "https"):
            assert blamed(f"{scheme}://127.0.0.1:{free_port()}/") is Hearsay
        for expired, outcome in [("root", "unknown"), ("server", "failed")]:
            with tls.before(server.port, expired) as secure:
                assert try_url(secure).outcome == outcome


@pytest.mark.slow
@REAL
def test_a_real_proxys_refusal_is_ours_whatever_status_is_expected(name, tmp_path, monkeypatch):
    with proxies.exported(name, tmp_path, monkeypatch, "wrong-pass"), WebServer() as server:
        assert blamed(server.url.replace("http", "https")) is OurFault
        seen = try_url(server.url, expect_status=[200, 401, 403, 407])
    assert (seen.outcome, "status" in seen.measurements, server.requests) == ("unknown", False, [])


@pytest.mark.slow
def test_tls_to_the_proxy_carries_tls_to_the_vendor(tmp_path, monkeypatch, tls):
    with proxies.tinyproxy(tmp_path) as (port, _), WebServer() as server:
        for expired, outcome in [(None, "ok"), ("server", "unknown")]:
            with tls.before(port, expired) as proxy, tls.before(server.port) as url:
                monkeypatch.setenv("ALL_PROXY", proxy.replace("//", f"//{proxies.LOGIN}@"))
                assert try_url(url, expect_text="hello").outcome == outcome


@pytest.mark.parametrize(
    "proxy",
    ["http://me:hunter2@127.0.0.1:{}", "ftp://me:hunter2@127.0.0.1:{}", "http://me:hunter2@[{}"],
)
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_dead_or_unusable_proxy_is_ours(monkeypatch, proxy, scheme):
    monkeypatch.setenv(f"{scheme}_proxy", proxy.format(free_port()))
    url = f"{scheme}://127.0.0.1:{free_port()}/"
    cause = try_url(url).cause
    assert (blamed(url), f"{scheme.upper()}_PROXY" in cause, "hunter2" in cause) == (
        OurFault,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (503, {"Via": "1.1 proxy"}, VendorFault),
        (503, {}, Hearsay),
        (502, {"Via": "1.1 proxy"}, Hearsay),
        (504, {"Proxy-Status": "proxy; error=connection_timeout"}, Hearsay),
        (503, {"Via": "1.1 proxy", "Proxy-Status": "proxy; error=proxy_internal_error"}, OurFault),
        (500, {"Via": "1.1 proxy", "X-Squid-Error": "ERR_ICAP_FAILURE 0"}, OurFault),
        (511, {}, OurFault),
    ],
)
def test_an_error_over_plain_http_must_show_whose_it_is(monkeypatch, status, headers, expected):
    with replying(status, b"", headers) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert blamed(f"http://127.0.0.1:{free_port()}/") is expected


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_frozen_proxy_is_not_the_vendors_silence(monkeypatch, scheme):
    def listen(connection):
        while connection.recv(4096):
            pass

    with proxies.listening(listen) as port:
        monkeypatch.setenv("ALL_PROXY", f"127.0.0.1:{port}")
        seen = try_url(f"{scheme}://127.0.0.1:{free_port()}/", timeout="1s")
    assert (seen.outcome, seen.cause) == (
        "unknown",
        "no answer through ALL_PROXY: timed out after 1 s",
    )

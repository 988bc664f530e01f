import time

import pytest
from pydantic import ValidationError

from probes.guest.tunnel_trip import Trip
from probes.kinds.tunnel import TunnelProbe
from testbed import proxies
from testbed.attempts import try_once
from testbed.programs import free_port
from testbed.proxies import PASSWORD, PROXIES, at_port, listening, relay
from testbed.web import WebServer


@pytest.fixture(scope="module", params=PROXIES)
def proxy(request, tmp_path_factory):
    with PROXIES[request.param](tmp_path_factory.mktemp("proxy")) as started:
        yield started


@pytest.fixture(scope="module")
def web():
    with WebServer() as server:
        yield server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return proxies.certificate(tmp_path_factory.mktemp("tls"))


def through(proxy, target, driver=None, /, **settings):
    port, usual = proxy
    return try_once(TunnelProbe(**at_port(usual, port) | settings, target=target), driver)


def test_each_stage_is_timed_and_setup_is_told_from_the_reply(proxy, web):
    ending = through(proxy, f"127.0.0.1:{web.port}", expect_text="hello")
    assert (ending.outcome, ending["status"]) == ("ok", 200)
    setup = ending["dns_ms"] + ending["connect_ms"] + ending["handshake_ms"]
    assert ending["setup_ms"] == pytest.approx(setup)
    assert ending["reply_ms"] == ending["first_byte_ms"]


@pytest.mark.parametrize("scheme", ["https://", ""])
def test_a_tls_target(proxy, web, certificate, scheme):
    with relay(web.port, tls=certificate[1]) as port:
        target = f"{scheme}127.0.0.1:{port}"
        trusted = through(proxy, target, ca_file=certificate[0])
        assert (trusted.outcome, trusted["status"], trusted["tls_ms"] > 0) == ("ok", 200, True)
        assert through(proxy, target, verify_target=False).outcome == "ok"
        untrusted = through(proxy, target)
        assert (untrusted.outcome, "bad certificate" in untrusted.cause) == ("unknown", True)


def test_a_wrong_login_is_not_the_proxys_fault(proxy, web):
    usual = at_port(proxy[1], proxy[0])
    if "identity_file" in usual:
        wrong = {"identity_file": usual["identity_file"].removesuffix("user") + "stranger"}
    else:
        wrong = {"proxy": usual["proxy"].replace(PASSWORD, "wrong")}
    ending = through(proxy, web.url, **wrong)
    assert (ending.outcome, ending.stage) == ("unknown", "handshake")
    assert "target_answers_directly" not in ending.measurements


def test_a_dead_target_is_not_the_proxys_fault_unless_it_is_trusted(proxy):
    target = f"127.0.0.1:{free_port()}"
    ending = through(proxy, target)
    assert (ending.outcome, ending["target_answers_directly"]) == ("unknown", False)
    assert through(proxy, target, direct_check=False).outcome == "failed"


def test_a_proxy_that_is_down_or_hangs_up_has_failed(proxy, web):
    down = through((free_port(), proxy[1]), web.url)
    assert (down.outcome, down.stage, down.layer) == ("failed", "connect", "network")
    with relay(proxy[0], failure_rate=1) as port:
        rude = through((port, proxy[1]), web.url)
    assert (rude.outcome, rude.stage, rude["set_up"]) == ("failed", "handshake", False)


def test_from_inside_a_sandbox(proxy, web, local):
    ending = through(proxy, web.url, local(isolation="none"), **{"from": "sandbox"})
    assert (ending.outcome, ending["status"], ending["image"]) == ("ok", 200, "host")


def test_tls_to_the_proxy_and_within_it_to_the_target(web, certificate, tmp_path):
    with (
        proxies.tinyproxy(tmp_path) as (port, _),
        relay(port, tls=certificate[1]) as front,
        relay(web.port, tls=certificate[1]) as target,
    ):
        proxy = (front, {"proxy": f"https://{proxies.LOGIN}@127.0.0.1:{{port}}"})
        ending = through(proxy, f"https://127.0.0.1:{target}/", ca_file=certificate[0])
    assert (ending.outcome, ending["status"], ending["proxy_tls_ms"] > 0) == ("ok", 200, True)


def test_the_wrong_scheme_for_the_target_is_not_the_proxys_fault(web, certificate, tmp_path):
    with proxies.tinyproxy(tmp_path) as proxy, relay(web.port, tls=certificate[1]) as port:
        for target in (f"http://127.0.0.1:{port}/", f"https://127.0.0.1:{web.port}/"):
            assert through(proxy, target, ca_file=certificate[0], timeout="2s").outcome != "failed"


def answering(*replies):
    def handle(client):
        for reply in replies:
            client.recv(4096)
            client.sendall(reply)
        client.recv(4096)
        time.sleep(3)

    return listening(handle)


OPENED = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.mark.parametrize(
    ("replies", "outcome", "stage"),
    [
        ([b"HTTP/1.1 502 Bad Gateway\r\n\r\n"], "failed", "handshake"),
        ([b"HTTP/1.1 429 Slow Down\r\n\r\n"], "unknown", "handshake"),
        ([b"HTTP/1.1 403 Forbidden\r\n\r\n"], "unknown", "handshake"),
        ([b"\x00garbage"], "failed", "handshake"),
        ([], "failed", "handshake"),
        ([OPENED], "failed", "first_byte"),
        ([OPENED, b"garbage"], "failed", "first_byte"),
    ],
)
def test_a_misbehaving_proxy(web, replies, outcome, stage):
    with answering(*replies) as port:
        ending = through((port, {"proxy": "http://127.0.0.1:{port}"}), web.url, timeout="1.5s")
    assert (ending.outcome, ending.stage) == (outcome, stage)


def test_only_a_target_that_is_silent_is_unknown(tmp_path):
    with proxies.tinyproxy(tmp_path) as proxy:
        with answering() as port:
            assert through(proxy, f"127.0.0.1:{port}", timeout="1s").outcome == "unknown"
        with answering(b"SSH-2.0-other\r\n") as port:
            assert through(proxy, f"127.0.0.1:{port}").outcome == "ok"
        with WebServer() as server:
            server.status = 503
            assert through(proxy, server.url).outcome == "ok"


def test_a_trusted_target_that_speaks_another_protocol_is_not_the_proxys_fault(web, tmp_path):
    with proxies.tinyproxy(tmp_path) as proxy, answering(b"SSH-2.0-other\r\n") as port:
        for target in (f"127.0.0.1:{port}", f"https://127.0.0.1:{port}/"):
            assert through(proxy, target, direct_check=False).outcome == "unknown"
        named = through(proxy, f"127.0.0.1:{port}", direct_check=False, expect_text="SSH-")
        assert named.outcome == "ok"


def test_attempts_side_by_side_each_find_out_that_the_target_speaks_tls(monkeypatch):
    probe = TunnelProbe(proxy="http://127.0.0.1:1", target="127.0.0.1:2", direct_check=False)
    overtaking = [lambda: try_once(probe)]

    def travel(route, seconds):
        if route.tls:
            return Trip({"tls": 1, "first_byte": 1}, "first_byte", True, "HTTP/1.1 200 OK")
        if overtaking:
            assert overtaking.pop()().outcome == "ok"
        return Trip({}, "first_byte", True, "", "the connection closed with no reply", "broken")

    monkeypatch.setattr("probes.kinds.tunnel.travel", travel)
    assert try_once(probe).outcome == "ok"


def test_a_sandboxs_own_port(local):
    ending = try_once(TunnelProbe(target="sandbox"), local())
    assert (ending.outcome, ending["status"]) == ("ok", 200)
    assert {"setup_ms", "reply_ms"} <= set(ending.measurements)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "a.example:443"}, "needs a `proxy`"),
        ({"proxy": "http://p.example", "target": "a.example"}, "expected host:port"),
        ({"proxy": "http://p.example", "target": "a.example:443\r\nX"}, "expected host:port"),
        ({"proxy": "http://p.example", "target": "http://u:p@a.example"}, "no login"),
        ({"proxy": "ftp://p.example", "target": "a.example:443"}, "expected a URL"),
        ({"proxy": "ssh://u:p@p.example", "target": "a.example:443"}, "identity_file"),
        ({"proxy": "http://p.example", "target": "sandbox"}, "no `proxy`"),
        ({"target": "sandbox", "ca_file": __file__}, "no PEM certificate"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        TunnelProbe(**settings)

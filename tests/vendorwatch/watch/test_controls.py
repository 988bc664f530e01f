"""Silence is borne out only by a control that answered by the same way out."""

import time

import pytest
from pydantic import SecretStr

from probes.ways_out import WayOut
from testbed import proxies
from testbed.programs import free_port
from testbed.web import WebServer, replying
from vendorwatch.watch.controls import Controls


@pytest.fixture
def site():
    with WebServer() as server:
        yield server


def verdict(project, *controls, **probe):
    project.config["controls"] = list(controls)
    project.vendor["probes"] = {"api": {"kind": "http", **probe}}
    seen = project.json("probe", "acme", "api", code=1)
    return seen["outcome"], seen["corroborated"]


def closed(scheme="http"):
    return f"{scheme}://127.0.0.1:{free_port()}/"


def test_a_control_must_share_the_scheme(project, site, tls):
    with tls.before(site.port) as secure:
        assert verdict(project, site.url, url=closed("https")) == ("failed", False)
        assert verdict(project, secure, url=closed("http")) == ("failed", False)
        assert verdict(project, site.url, secure, url=closed("https")) == ("failed", True)
    assert verdict(project, site.url, closed("https"), url=closed("https")) == ("unknown", False)
    assert verdict(project, closed("http"), url=closed("https")) == ("unknown", False)


def test_the_way_is_that_of_the_request_that_got_no_answer(project, site):
    with replying(301, b"", {"Location": closed("https")}) as moved:
        assert verdict(project, site.url, url=moved.url, follow_redirects=True) == ("failed", False)


@pytest.mark.slow
def test_a_control_must_share_the_proxy(project, site, tmp_path, monkeypatch):
    url = closed()
    with proxies.exported("tinyproxy", tmp_path, monkeypatch):
        assert verdict(project, site.url, url=url) == ("failed", True)
        assert site.requests[-1].headers["Via"]
        assert verdict(project, url=url) == ("unknown", None)
        monkeypatch.setenv("NO_PROXY", f"127.0.0.1:{site.port}")
        assert verdict(project, site.url, url=url) == ("unknown", None)
        monkeypatch.setenv("NO_PROXY", url.split("/")[2])
        assert verdict(project, site.url, url=url) == ("failed", False)
    monkeypatch.delenv("NO_PROXY")
    assert verdict(project, site.url, url=url) == ("unknown", None)


@pytest.mark.parametrize("to_the_control", [403, 407, 502])
def test_a_proxys_own_reply_is_no_answer_from_a_control(project, site, monkeypatch, to_the_control):
    with WebServer(lambda h: h.reply(to_the_control if h.path == site.url else 502)) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert verdict(project, site.url, url=closed()) == ("unknown", False)


def test_a_control_that_meets_a_challenge_has_answered(project):
    with replying(403, b"", {"cf-mitigated": "challenge"}) as guarded:
        assert verdict(project, guarded.url, url=closed()) == ("failed", True)


def test_an_expired_root_is_unknown_though_a_control_answers(project, site, tls):
    with tls.before(site.port) as control:
        with tls.before(site.port, "root") as url:
            assert verdict(project, control, url=url) == ("unknown", None)
        with tls.before(site.port, "server") as url:
            assert verdict(project, control, url=url) == ("failed", True)


def test_the_vendors_own_answer_needs_no_control_and_is_stored_scrubbed(project, monkeypatch):
    monkeypatch.setenv("CUSTOMER", "a-secret-from-elsewhere")
    project.vendor["account"] = "${CUSTOMER}"
    with replying(503, b"no shard for a-secret-from-elsewhere") as server:
        assert verdict(project, url=server.url) == ("failed", None)
        seen = project.json("probe", "acme", "api", code=1)
    assert seen["cause"] == "HTTP 503 Service Unavailable: no shard for ***"


def test_a_tunnel_needs_a_control_with_no_proxy(project, site, monkeypatch):
    tunnel = {"kind": "tunnel", "proxy": closed(), "target": site.url}
    assert verdict(project, site.url, **tunnel) == ("failed", True)
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert verdict(project, site.url, **tunnel) == ("failed", False)


def test_a_tunnels_direct_check_is_its_control(project, site):
    with proxies.listening(lambda connection: connection.recv(4096)) as port:
        tunnel = {"kind": "tunnel", "proxy": f"http://127.0.0.1:{port}", "target": site.url}
        assert verdict(project, **tunnel) == ("failed", True)


@pytest.mark.parametrize(("expired", "outcome"), [("root", "unknown"), ("server", "failed")])
def test_a_tunnel_is_blamed_only_for_its_proxys_own_certificate(
    project, site, tls, expired, outcome
):
    with tls.before(site.port, expired) as proxy:
        assert verdict(project, site.url, kind="tunnel", proxy=proxy, target=site.url)[0] == outcome


def test_a_client_of_unknown_habits_needs_a_control_on_each_way(project, site, monkeypatch):
    failing = ["sh", "-c", "echo connection refused >&2; exit 1"]
    project.vendor["driver"] = {
        "kind": "command",
        "create": failing,
        "exec": ["true", "{id}"],
        "destroy": ["true", "{id}"],
    }
    assert verdict(project, site.url, kind="lifecycle") == ("failed", True)
    monkeypatch.setenv("HTTPS_PROXY", site.url)
    assert verdict(project, site.url, kind="lifecycle") == ("failed", False)


@pytest.mark.slow
def test_an_sdk_needs_a_control_on_its_way_even_for_a_5xx_that_a_proxy_may_have_made(
    project, site, monkeypatch
):
    project.vendor["driver"] = {
        "kind": "steel",
        "api_key": "a-long-key",
        "base_url": closed("https"),
    }
    assert verdict(project, site.url, kind="control_plane") == ("failed", False)
    project.vendor["driver"]["base_url"] = closed()
    assert verdict(project, site.url, kind="control_plane") == ("failed", True)
    with replying(502) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert verdict(project, site.url, kind="control_plane") == ("unknown", False)


@pytest.mark.slow
def test_an_sdk_that_meets_a_challenge_says_nothing_of_the_vendor(project):
    with replying(503, b"", {"cf-mitigated": "challenge"}) as guarded:
        project.vendor["driver"] = {
            "kind": "steel",
            "api_key": "a-long-key",
            "base_url": guarded.url,
        }
        assert verdict(project, kind="control_plane") == ("unknown", None)


def test_a_way_that_failed_during_the_attempt_is_not_cleared_by_another(site, tls):
    with tls.before(site.port) as secure:
        controls, started = Controls([SecretStr(site.url), SecretStr(secure)]), time.monotonic()
        controls.note_failure("control-2")
        assert controls.bear_out(started, [WayOut("http")]) is True
        assert controls.bear_out(started, [WayOut("https")]) is False

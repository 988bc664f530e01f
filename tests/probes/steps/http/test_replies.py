"""The probe sees a reply as a real client does."""

import gzip
import threading
import tracemalloc
import zlib

import pytest
import requests

from testbed.attempts import try_url
from testbed.programs import free_port, require, serving
from testbed.web import WebServer, replying, sending

HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\nX-Request-Id: early\r\n\r\n"
HTML = {"Content-Type": "text/html"}


def ending(server, **settings):
    with server:
        return try_url(server.url, **settings)


@pytest.mark.parametrize("interim", [HINTS, b"HTTP/1.1 102 Processing\r\n\r\n" * 2 + HINTS])
@pytest.mark.parametrize(("status", "outcome"), [(200, "ok"), (503, "failed")])
@pytest.mark.parametrize("text", ["healthy", None])
def test_the_final_reply_decides(interim, status, outcome, text):
    final = b"HTTP/1.1 %d X\r\nContent-Length: 7\r\n\r\nhealthy" % status
    seen = ending(sending(interim + final), expect_text=text)
    assert (seen.outcome, seen["status"]) == (outcome, status)


def test_chunks_are_joined_despite_a_stray_space_in_the_header():
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked \r\n\r\n"
    reply = sending(head + b"4\r\nheal\r\n3\r\nthy\r\n0\r\n\r\n")
    assert ending(reply, expect_text="healthy").outcome == "ok"


def test_an_interim_reply_alone_is_no_answer():
    seen = ending(sending(HINTS))
    assert (seen.outcome, "status" in seen.measurements) == ("failed", False)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(b"all healthy")),
        ("X-Gzip", gzip.compress(b"all heal") + gzip.compress(b"thy")),
        ("deflate", zlib.compress(b"all healthy")),
        ("deflate", zlib.compress(b"all healthy", wbits=-15)),
        ("deflate, gzip", gzip.compress(zlib.compress(b"all healthy"))),
        ("identity", b"all healthy"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize(("text", "outcome"), [("healthy", "ok"), ("sound", "failed")])
def test_a_compressed_reply_is_inflated(coding, body, text, outcome):
    seen = ending(replying(200, body, {"Content-Encoding": coding}), expect_text=text)
    assert (seen.outcome, seen["status"]) == (outcome, 200)


@pytest.mark.parametrize("coding", ["gzip", "compress"])
def test_what_cannot_be_inflated_shows_nothing_of_the_text(coding):
    server = replying(200, b"\x1f\x9d garbled", {"Content-Encoding": coding})
    seen = ending(server, expect_text="healthy")
    assert (seen.outcome, f"cannot be decompressed as {coding}" in seen.cause) == ("unknown", True)
    assert ending(server).outcome == "ok"


@pytest.mark.parametrize("layers", [1, 2])
def test_a_reply_is_inflated_no_further_than_the_limit(layers):
    body = gzip.compress(bytes(40_000_000))
    body = gzip.compress(body) if layers == 2 else body
    server = replying(200, body, {"Content-Encoding": ", ".join(["gzip"] * layers)})
    tracemalloc.start()
    seen = ending(server, expect_text="healthy")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (seen.outcome, "64 KiB" in seen.cause, peak < 4_000_000) == ("unknown", True, True)


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (b"x" * 70_000 + b"healthy", "unknown"),
        (b"x" * 65_533 + b"healthy", "unknown"),
        (b"x" * 65_529 + b"healthy" + b"x" * 70_000, "ok"),
        (b"x" * 65_000, "failed"),
    ],
    ids=["past", "across", "within", "absent"],
)
def test_text_past_the_limit_is_not_known_to_be_missing(body, outcome):
    seen = ending(replying(200, body), expect_text="healthy")
    assert (seen.outcome, "limit of 64 KiB" in seen.cause) == (outcome, outcome == "unknown")


@pytest.mark.parametrize(
    ("text", "kind", "body", "outcome"),
    [
        ("в норме", "text/plain; charset=windows-1251", "в норме".encode("cp1251"), "ok"),
        ("в норме", "text/plain; charset=windows-1251", "сбой".encode("cp1251"), "failed"),
        ("5 €", 'text/plain; charset="ISO-8859-1"', "5 €".encode("cp1252"), "ok"),
        ("prêt", "text/plain; charset=iso-8859-1", "prêt".encode(), "ok"),
        ("prêt", "text/plain", "prêt".encode("latin-1"), "ok"),
        ("prêt", "text/plain", "arrêté".encode(), "failed"),
        ("fine", "application/json", '"fine"'.encode("utf-16"), "ok"),
        ("fine", "text/plain; charset=utf-16be", "fine".encode("utf-16be"), "ok"),
        ("fine", "text/plain", "fine".encode("utf-16be"), "unknown"),
        ("正常", "text/html", '<meta charset="Shift_JIS">正常'.encode("sjis"), "ok"),
        ("正常", "text/xml", "<?xml encoding='gb2312'?><a>正常</a>".encode("gbk"), "ok"),
        ("в норме", "text/plain", "в норме".encode("cp1251"), "unknown"),
        ("в норме", "text/plain; charset=x-own", "в норме".encode("cp1251"), "unknown"),
        ("fine", "text/plain; charset=zlib", b"broken", "failed"),
    ],
    ids=range(14),
)
def test_the_text_is_sought_in_the_replys_charset(text, kind, body, outcome):
    assert ending(replying(200, body, {"Content-Type": kind}), expect_text=text).outcome == outcome


@pytest.mark.parametrize(
    ("status", "headers", "body", "sender"),
    [
        (503, {"cf-mitigated": "challenge"}, b"", "Cloudflare"),
        (503, HTML, b"<script>window._cf_chl_opt={}</script>", "Cloudflare"),
        (202, {"x-amzn-waf-action": "challenge"}, b"", "AWS WAF"),
        (429, {"X-Vercel-Mitigated": "challenge"}, b"", "Vercel"),
        (200, HTML, b'<div id="sec-if-cpt-container">', "Akamai"),
        (200, HTML, b"<title>Client Challenge</title>", "Fastly"),
        (200, HTML, b"Request unsuccessful. Incapsula incident ID: 1-2", "Imperva"),
        (307, HTML, b"<script>var sucuri_cloudproxy_js=''</script>", "Sucuri"),
    ],
)
@pytest.mark.parametrize("text", ["healthy", None])
def test_a_bot_challenge_says_nothing_of_the_vendor(status, headers, body, sender, text):
    seen = ending(replying(status, body, headers), expect_text=text)
    assert (seen.outcome, seen["status"]) == ("unknown", status)
    assert f"a bot challenge from {sender}" in seen.cause


def test_a_cdns_other_pages_are_no_challenge():
    down = b'Web server is down<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js">'
    assert ending(replying(521, down, {"cf-ray": "1-AMS"})).outcome == "failed"
    assert ending(replying(200, b"healthy _cf_chl_opt"), expect_text="healthy").outcome == "ok"


@pytest.mark.parametrize(
    ("body", "headers", "quoted"),
    [
        (b'{"error":\n "db down"}\x1b', {}, ': {"error": "db down"}'),
        (gzip.compress(b"db down"), {"Content-Encoding": "gzip"}, ": db down"),
        (b"<style>p{}</style><h1>Back&nbsp;soon</h1><script>x()", HTML, ": Back soon"),
        ("Сбой".encode("cp1251"), {"Content-Type": "text/plain; charset=cp1251"}, ": Сбой"),
        (b"word " * 20_000, {}, ": " + "word " * 39 + "word…"),
        (b"\x89PNG\0\0", {}, ""),
    ],
    ids=range(6),
)
def test_the_cause_quotes_the_start_of_an_error(body, headers, quoted):
    assert ending(replying(503, body, headers)).cause == f"HTTP 503 Service Unavailable{quoted}"


@pytest.mark.parametrize("padding", [0, 185, 190, 195])
def test_no_part_of_a_secret_is_quoted(padding):
    def echo(handler):
        said = f"{handler.headers['X-Key']} {handler.headers['Authorization']} {handler.path}"
        handler.reply(500, f"{'x' * padding} {said}".encode())

    with WebServer(echo) as server:
        url = server.url.replace("//", "//me:hunter2@") + "?key=ZQ1234"
        cause = try_url(url, headers={"X-Key": "ZQ!ZQ#ZQ ZQ$ZQ"}).cause
    assert ("***" in cause, "ZQ" in cause, "bWU6" in cause) == (True, False, False)


def test_an_error_whose_body_never_ends_is_still_the_vendors_answer():
    done = threading.Event()

    def stall(handler):
        handler.reply(503, b"db down", {"Content-Length": 500})
        done.wait(20)

    seen = ending(WebServer(stall), timeout="15s")
    done.set()
    assert (seen.cause, seen["status"]) == ("HTTP 503 Service Unavailable: db down", 503)


@pytest.mark.parametrize(
    ("rest", "outcome"),
    [
        (b"Odd Name : 1\r\n\r\nhealthy", "ok"),
        (b"Transfer-Encoding: chunked\r\n\r\n3\r\nhea\r\n4\r\nlthy\r\n0\r\n\r\n", "ok"),
        (b"Transfer-Encoding: chunked\r\n\r\n7\r\nhealthy\r\n9\r\nhalf", "failed"),
        (b"Set-Cookie: a=b\r\n" * 150 + b"\r\nhealthy", "unknown"),
    ],
    ids=["sloppy", "chunked", "cut", "past our limit"],
)
def test_framing(rest, outcome):
    assert ending(sending(b"HTTP/1.1 200 OK\r\n" + rest), expect_text="healthy").outcome == outcome


def test_a_captive_portal_is_ours():
    assert ending(replying(511)).outcome == "unknown"


@pytest.mark.parametrize(
    ("expired", "outcome"),
    [(None, "ok"), ("server", "failed"), ("root", "unknown"), ("intermediate", "unknown")],
)
def test_only_the_servers_own_expired_certificate_is_its_fault(tls, expired, outcome):
    with WebServer() as server, tls.before(server.port, expired) as url:
        seen = try_url(url)
    assert (seen.outcome, "expired" in seen.cause) == (outcome, bool(expired))
    assert (len(server.requests), "tls_ms" in seen.measurements) == (not expired, not expired)


@pytest.mark.slow
def test_nginx_is_read_as_requests_reads_it(tmp_path):
    port = free_port()
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (tmp_path / "nginx.conf").write_bytes(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log off; {" ".join(f"{each}_temp_path {each};" for each in folders)}
          gzip on; gzip_min_length 1; default_type text/html; charset windows-1251;
          server {{
            listen 127.0.0.1:{port};
            location /old {{ return 301 /health; }}
            location /health {{ return 200 "в норме"; }}
            location /down {{ return 503; }}
          }}
        }}""".encode("cp1251")
    )
    url = f"http://127.0.0.1:{port}"
    with serving([require("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], port):
        real = requests.get(f"{url}/old", timeout=10)
        assert (real.text, real.headers["Content-Encoding"]) == ("в норме", "gzip")
        assert try_url(f"{url}/old", expect_text=real.text, follow_redirects=True).outcome == "ok"
        assert ": 503 Service Temporarily Unavailable 503" in try_url(f"{url}/down").cause

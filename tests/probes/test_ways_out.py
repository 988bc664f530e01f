"""Which way a request would take. Nothing here connects."""

import pytest

from probes.registry import driver_class, probe_class
from probes.ways_out import way_to

PROXY = "http://127.0.0.1:3128"


@pytest.mark.parametrize(
    ("no_proxy", "host", "exempt"),
    [
        ("vendor.example", "api.vendor.example", True),
        ("other.example, .VENDOR.example", "vendor.example", True),
        ("*.vendor.example", "api.vendor.example", True),
        ("localhost,*", "vendor.example", True),
        ("vendor.example:443", "vendor.example", True),
        ("vendor.example:8443", "vendor.example", False),
        ("vendor.example,,", "myvendor.example", False),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/30", "192.0.2.7", False),
        ("::1", "[::1]:8443", True),
        ("", "localhost", False),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, host, exempt):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert way_to(f"https://{host}/").proxy == (None if exempt else PROXY)


def test_lower_case_comes_first_and_all_proxy_last(monkeypatch):
    for name, port in {"ALL_PROXY": 1, "HTTPS_PROXY": 2, "https_proxy": 3}.items():
        monkeypatch.setenv(name, f"127.0.0.1:{port}")
    assert way_to("http://vendor.example").proxy == "http://127.0.0.1:1"
    assert way_to("https://vendor.example").proxy == "http://127.0.0.1:3"


VERBS = {"create": ["a"], "exec": ["b", "{id}"], "destroy": ["c", "{id}"]}
PROXIED, STRAIGHT = "by https through HTTPS_PROXY", "with no proxy"


@pytest.mark.parametrize(
    ("driver", "ways"),
    [
        *(
            ({"kind": kind}, [PROXIED])
            for kind in ("blaxel", "daytona", "modal", "openai", "steel")
        ),
        ({"kind": "e2b"}, [f"by https {STRAIGHT}"]),
        ({"kind": "space", "api_url": "http://vendor.example"}, [f"by http {STRAIGHT}"]),
        ({"kind": "kubernetes"}, [PROXIED, f"by https {STRAIGHT}"]),
        ({"kind": "command", **VERBS}, [PROXIED, STRAIGHT]),
        ({"kind": "ssh", "host": "127.0.0.1"}, [STRAIGHT]),
        (
            {"kind": "ssh", "host": "127.0.0.1", "options": {"ProxyJump": "localhost:2"}},
            ["through ssh's jump host or proxy command"],
        ),
        ({"kind": "local"}, []),
    ],
)
def test_each_driver_knows_its_ways(monkeypatch, driver, ways):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", "e2b.app")
    made = driver_class(driver["kind"]).model_validate(driver)
    assert list(map(str, probe_class("lifecycle")().ways_out(made))) == ways

from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import ValidationError

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.drivers.base import ExecResult, SandboxSpec
from probes.faults import OurFault
from probes.kinds.crash_resume import CrashResumeProbe
from probes.kinds.lifecycle import LifecycleProbe
from probes.kinds.tunnel.exposed_port import reach_exposed_port
from testbed.attempts import MemoryJournal, try_once
from testbed.drivers import configured, passed_trials
from testbed.programs import free_port, wait_for
from testbed.proxies import sshd

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with sshd(tmp_path_factory.mktemp("sshd")) as (port, files):
        yield {key: files[key] for key in ("identity_file", "known_hosts")} | {"port": port}


@pytest.fixture
def settings(server, tmp_path):
    quick = {"KexAlgorithms": "curve25519-sha256"}
    machine = {"host": "127.0.0.1", "folder": str(tmp_path / "a machine"), "options": quick}
    return {"kind": "ssh"} | machine | server


def test_it_conforms_on_a_real_sshd(settings, tmp_path):
    with configured(tmp_path, settings) as driver:
        assert passed_trials(driver) == "lifecycle commands port workspace crash"
    assert list((tmp_path / "a machine").glob("*/*")) == []


def test_a_sandbox_ends_by_itself_and_255_is_only_a_status(settings, tmp_path):
    with configured(tmp_path, settings) as driver:
        lasting = driver.create(SandboxSpec("vw-long", timedelta(minutes=1)), Deadline(30))
        driver.create(SandboxSpec("vw-short", timedelta(seconds=1)), Deadline(30))
        assert driver.exec(lasting.id, "exit 255", Deadline(30)).exit_code == 255
        wait_for(lambda: not (tmp_path / "a machine/workspaces/vw-short").exists(), "its end")
        assert list(driver.list_sandboxes(Deadline(30))) == ["vw-long"]
        driver.destroy(lasting.id, Deadline(30))


def test_a_large_disk_is_described_in_plain_digits(tmp_path, monkeypatch):
    described = ExecResult(0, f"Linux 6.1\n8\n{2000 * 2**20}\n".encode(), b"")
    monkeypatch.setattr("probes.drivers.ssh.session.run", lambda *_: described)
    monkeypatch.setattr("shutil.which", str)
    with configured(tmp_path, {"kind": "ssh", "host": "127.0.0.1"}) as driver:
        sandbox = driver.create(SandboxSpec("vw-a", timedelta(minutes=1)), Deadline(30))
    assert sandbox.shape["volume_size"] == "2000 GiB"


def test_whose_fault_it_is(settings, tmp_path):
    (tmp_path / "no_hosts").touch()
    stranger = settings["identity_file"].replace("/user", "/stranger")
    jump = "ssh -i {identity_file} -oUserKnownHostsFile={known_hosts} -p {port} -W %h:%p 127.0.0.1"
    jump = jump.format(**settings)
    for change, outcome, cause in [
        ({"identity_file": stranger}, "unknown", "Permission denied"),
        ({"known_hosts": "no_hosts"}, "unknown", "Host key verification failed"),
        ({"identity_file": "absent"}, "unknown", "there is no file"),
        ({"folder": "/proc/nowhere"}, "unknown", "mkdir"),
        ({"port": free_port()}, "failed", "Connection refused"),
        ({"options": {"ProxyCommand": "/absent"}}, "unknown", "/absent"),
        ({"options": {"ProxyJump": f"127.0.0.1:{free_port()}"}}, "unknown", "Connection refused"),
        ({"options": {"ProxyCommand": jump}, "port": free_port()}, "failed", "open failed"),
        ({"options": {"Ciphers": "none-such"}}, "unknown", "cipher"),
    ]:
        with configured(tmp_path, settings | change) as driver:
            ending = try_once(LifecycleProbe(), driver)
        assert ending.outcome == outcome, ending.cause
        assert cause in ending.cause


@pytest.mark.parametrize(
    ("limit", "cause"), [('command="exit 1"', "did not run"), ("restrict", "allow forwarding")]
)
def test_a_limit_on_our_key_is_not_the_vendors(settings, tmp_path, limit, cause):
    authorized = Path(settings["identity_file"]).with_suffix(".pub")
    key = authorized.read_text()
    authorized.write_text(f"{limit} {key}")
    try:
        with configured(tmp_path, settings) as driver, pytest.raises(OurFault, match=cause):
            attempt = Attempt(Deadline(60), driver, MemoryJournal())
            reach_exposed_port(attempt)
    finally:
        authorized.write_text(key)
        attempt.clean_up()


def test_a_crash_hook_that_fails_proves_nothing(settings, tmp_path):
    hook = ["sh", "-c", "echo cannot reset $0 >&2; exit 1", "{host}"]
    with configured(tmp_path, settings | {"crash": hook}) as driver:
        ending = try_once(CrashResumeProbe(checkpoints=5), driver)
    assert (ending.outcome, ending.stage) == ("unknown", "crash")
    assert "cannot reset 127.0.0.1" in ending.cause


@pytest.mark.parametrize("change", [{"host": "-oProxyCommand=x"}, {"crash": ["x", "{hots}"]}])
def test_settings_that_cannot_work_are_refused(tmp_path, change):
    with (
        pytest.raises(ValidationError),
        configured(tmp_path, {"kind": "ssh", "host": "a"} | change),
    ):
        pass

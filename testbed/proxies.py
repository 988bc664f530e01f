"""Real proxies on loopback, and a relay that puts TLS or a known failure rate before them."""

import getpass
import random
import select
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from testbed.programs import free_port, require, require_root, serving

USER, PASSWORD = "canary", "s3cret-pass"
LOGIN = f"{USER}:{PASSWORD}"


@contextmanager
def tinyproxy(folder):
    """Each proxy yields its port and the settings of a tunnel probe, with `{port}` left open."""
    port, config = free_port(), folder / "tinyproxy.conf"
    config.write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth {USER} {PASSWORD}\n")
    with serving([require("tinyproxy"), "-d", "-c", config], port):
        yield port, {"proxy": f"http://{LOGIN}@127.0.0.1:{{port}}"}


@contextmanager
def squid(folder):
    port = free_port()
    checker = require("basic_ncsa_auth", "/usr/lib/squid")
    hashed = subprocess.check_output([require("openssl"), "passwd", "-apr1", PASSWORD], text=True)
    # Squid gives up root, and could then not enter a test's folder.
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        shared.chmod(0o755)
        (shared / "users").write_text(f"{USER}:{hashed}")
        (shared / "squid.conf").write_text(
            f"http_port 127.0.0.1:{port}\n"
            f"auth_param basic program {checker} {shared}/users\n"
            "acl known proxy_auth REQUIRED\nhttp_access allow known\n"
            "pinger_enable off\npid_filename none\naccess_log none\ncache_log /dev/null\n"
            "netdb_filename none\ncache_mem 0\nvisible_hostname localhost\n"
            "dns_nameservers 127.0.0.1\n"
        )
        command = [require("squid"), "-N", "-n", f"test{port}", "-f", shared / "squid.conf"]
        with serving(command, port):
            yield port, {"proxy": f"http://{LOGIN}@127.0.0.1:{{port}}"}
    for segment in Path("/dev/shm").glob(f"test{port}-*.shm"):
        segment.unlink()


@contextmanager
def microsocks(folder):
    port = free_port()
    command = [require("microsocks"), "-i", "127.0.0.1", "-p", str(port), "-u", USER]
    with serving([*command, "-P", PASSWORD], port):
        yield port, {"proxy": f"socks5://{LOGIN}@127.0.0.1:{{port}}"}


@contextmanager
def sshd(folder):
    if not Path("/run/sshd").exists():
        require_root()
        Path("/run/sshd").mkdir(exist_ok=True)
    for key in ("host", "user", "stranger"):
        keygen = [require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
        subprocess.run(keygen, check=True)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:* {(folder / 'host.pub').read_text()}")
    port = free_port()
    options = [
        f"ListenAddress=127.0.0.1:{port}",
        f"AuthorizedKeysFile={folder}/user.pub",
        f"SetEnv=HOME={folder}",  # away from the user's slow shell start-up files
        *("StrictModes=no", "PidFile=none", "KexAlgorithms=curve25519-sha256"),
    ]
    command = [require("sshd"), "-D", "-e", "-f", "/dev/null", "-h", folder / "host"]
    with serving(command + [f"-o{option}" for option in options], port):
        files = {"identity_file": str(folder / "user"), "known_hosts": str(folder / "known_hosts")}
        yield port, {"proxy": f"ssh://{getpass.getuser()}@127.0.0.1:{{port}}", **files}


@contextmanager
def exported(name, folder, monkeypatch, password=PASSWORD):
    """Runs one of the proxies, and names it in the environment for both schemes."""
    with PROXIES[name](folder) as (port, settings):
        url = at_port(settings, port)["proxy"].replace(PASSWORD, password)
        monkeypatch.setenv("HTTP_PROXY", url)
        monkeypatch.setenv("HTTPS_PROXY", url)
        yield port


PROXIES = {"tinyproxy": tinyproxy, "squid": squid, "microsocks": microsocks, "sshd": sshd}


def at_port(settings, port):
    return settings | {"proxy": settings["proxy"].format(port=port)}


def certificate(folder):
    """A new self-signed certificate for 127.0.0.1: its file, and a server's context."""
    public, private = folder / "certificate.pem", folder / "key.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    command = [require("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", public, "-keyout", private], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)
    return public, context


@contextmanager
def listening(handle):
    """Calls `handle(connection)` in a thread for each connection; yields the port."""

    def handler(connection, address, server):
        with suppress(OSError):
            handle(connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def relay(port, tls=None, failure_rate=0.0, seed=0):
    """Passes connections on to `port`, but hangs up on each with the chance `failure_rate`."""
    chance = random.Random(seed)

    def handle(client):
        if chance.random() < failure_rate:
            return
        client = tls.wrap_socket(client, server_side=True) if tls else client
        with client, socket.create_connection(("127.0.0.1", port)) as server:
            other = {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(data)

    return listening(handle)

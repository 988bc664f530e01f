"""A real one-node Kubernetes, with Python in its image and a disk whose power can be cut."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from testbed.cluster_image import IMAGE, build_image
from testbed.programs import require, require_root
from testbed.project import ROOT

NAMESPACE = "vendorwatch-canaries"
NODE = "10.200.0.1"  # exists only in the cluster's own network namespace
_STARTER = Path(__file__).with_name("local-cluster.sh")
_INSIDE = Path(__file__).with_name("cluster_inside.py")
_PROGRAMS = (
    *("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl"),
    *("containerd", "ctr", "runc", "iptables", "ip", "openssl", "busybox", "mkfs.ext4"),
)


class Cluster:
    """Runs in namespaces of its own. A relay brings its API server to our loopback."""

    def __init__(self, folder):
        self.folder = folder
        self.disk, self.image = folder / "volumes" / "disk", folder / "volumes" / "disk.img"
        self._volumes = 0

    def command(self, *arguments):
        return [str(part) for part in (_STARTER, "run", self.folder, *arguments)]

    def run(self, *arguments, **options):
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def settings(self, volumes=4, power_cut=False):
        """A driver's settings, with only the rights of the example's role."""
        self._add_volumes(volumes)
        size = {"cpu": "500m", "memory": "256Mi", "volume_size": "16Mi"}
        settings = {"kind": "kubernetes", "kubeconfig": str(self.folder / "canary.json")}
        settings |= {"image": IMAGE, "storage_class": "disk", **size}
        if power_cut:
            cut = [_INSIDE, "cut-power", self.disk, self.image, "{namespace}", "{pod}"]
            settings["crash"] = self.command(sys.executable, *cut)
        return settings

    def leftovers(self):
        listed = json.loads(self.run("kubectl", "-n", NAMESPACE, "get", "pods,pvc", "-o", "json"))
        described = [item["metadata"] for item in listed["items"]]
        return [each["name"] for each in described if "deletionTimestamp" not in each]

    @contextmanager
    def stopped(self, program):
        """Freezes one of this cluster's own daemons."""
        first = psutil.Process(int((self.folder / "pid").read_text()))
        (daemon,) = [child for child in first.children() if child.name() == program]
        daemon.suspend()
        try:
            yield
        finally:
            daemon.resume()

    def listener(self, port):
        """A socket of ours, which pods reach at NODE."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            descriptor = theirs.fileno()
            self.run(
                sys.executable, _INSIDE, "listen", descriptor, NODE, port, pass_fds=[descriptor]
            )
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])

    @contextmanager
    def exposing(self, port):
        """Lets pods reach a port of our loopback, at NODE."""
        with self.listener(port) as listener:
            command = [sys.executable, _INSIDE, "relay", listener.fileno(), "127.0.0.1", port]
            relay = subprocess.Popen(list(map(str, command)), pass_fds=[listener.fileno()])
        try:
            yield
        finally:
            relay.kill()
            relay.wait()

    def import_image(self, archive):
        self.run("ctr", "-n", "k8s.io", "images", "import", archive)

    def furnish(self, stack):
        self.run("kubectl", "apply", "-f", ROOT / "examples" / "kubernetes" / "rbac.yaml")
        self.import_image(build_image(self.folder))
        self.disk.mkdir()
        with self.image.open("wb") as image:
            image.truncate(256 * 2**20)
        self.run("mkfs.ext4", "-q", "-b", "4096", self.image)
        self.run("mount", "-o", "loop", self.image, self.disk)
        self._write_kubeconfig(stack)

    def _write_kubeconfig(self, stack):
        admin = (self.folder / "state" / "kubeconfig").read_text()
        host, port = re.search(r"https://([\d.]+):(\d+)", admin).groups()
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        relay = self.command(sys.executable, _INSIDE, "relay", listener.fileno(), host, port)
        self.relay = subprocess.Popen(relay, pass_fds=[listener.fileno()])
        token = self.run("kubectl", "-n", NAMESPACE, "create", "token", "vendorwatch").strip()
        server = {
            "server": f"https://127.0.0.1:{listener.getsockname()[1]}",
            "tls-server-name": host,
            "certificate-authority": str(self.folder / "state" / "cert.pem"),
        }
        (self.folder / "canary.json").write_text(json.dumps(kubeconfig(server, token)))

    def _add_volumes(self, count):
        """There is no provisioner, and a volume that was released is not used again."""
        names = [f"volume-{self._volumes + number}" for number in range(count)]
        self._volumes += count
        if not names:
            return
        self.run("sh", "-c", f"cd {self.disk} && mkdir -m 777 {' '.join(names)} && sync -f .")
        usual = {"storageClassName": "disk", "accessModes": ["ReadWriteOnce"]}
        volumes = [
            {
                "apiVersion": "v1",
                "kind": "PersistentVolume",
                "metadata": {"name": name},
                "spec": usual
                | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": f"{self.disk}/{name}"}},
            }
            for name in names
        ]
        self.run("kubectl", "create", "-f", "-", input="\n".join(map(json.dumps, volumes)))


def kubeconfig(server, token):
    return {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }


@contextmanager
def running_cluster(for_canaries=True):
    require_root()
    tools = os.environ.get("KUBERNETES_BIN", ROOT / ".ci" / "kubernetes" / "bin")
    folders = dict.fromkeys(str(Path(require(name, tools)).parent) for name in _PROGRAMS)
    # The path must be short, as it holds Unix sockets.
    folder = Path(tempfile.mkdtemp(prefix="vw-k8s-", dir="/tmp"))
    cluster = Cluster(folder)
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *folders]))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        try:
            subprocess.run([_STARTER, "start", folder], check=True, capture_output=True)
            if for_canaries:
                cluster.furnish(stack)
            yield cluster
        finally:
            subprocess.run([_STARTER, "stop", folder], check=True)
            if hasattr(cluster, "relay"):
                cluster.relay.wait(10)

import json
import threading
from datetime import timedelta

import pytest

from probes.deadline import Deadline
from probes.drivers.base import SandboxSpec
from probes.drivers.kubernetes import diagnosis, manifests
from probes.faults import OurFault, SandboxGone, VendorFault
from probes.kinds.crash_resume import CrashResumeProbe
from probes.kinds.fsync import FsyncProbe
from probes.kinds.lifecycle import LifecycleProbe
from testbed.attempts import try_once
from testbed.cluster import kubeconfig, running_cluster
from testbed.drivers import configured, passed_trials
from testbed.web import WebServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        yield cluster


def attempt(folder, settings, probe):
    with configured(folder, settings) as driver:
        driver.prepare()
        return try_once(probe, driver)


@pytest.mark.alone
class TestOnARealCluster:
    def test_it_conforms_with_only_the_examples_rights(self, cluster, tmp_path):
        with configured(tmp_path, cluster.settings()) as driver:
            assert passed_trials(driver) == "lifecycle commands port workspace crash"
        assert cluster.leftovers() == []

    def test_synced_data_alone_outlives_a_power_cut(self, cluster, tmp_path):
        settings = cluster.settings(power_cut=True)
        ending = attempt(tmp_path, settings, CrashResumeProbe(checkpoints=300))
        assert ending.outcome == "ok", ending.cause
        assert (ending["acknowledged"], ending["lost"], ending["replaced"]) == (300, 0, True)
        assert (ending["crash_kind"], ending["unsynced_survived"]) == ("power_cut", False)
        assert ending["grade"] == "failure_durable"

    @pytest.mark.parametrize(
        ("mistake", "cause"),
        [
            ({"storage_class": "absent"}, '"absent" not found'),
            ({"runtime_class": "absent"}, "HTTP 403"),
            ({"image": "Not An Image"}, "InvalidImageName"),
            ({"namespace": "default"}, "HTTP 403"),
        ],
    )
    def test_our_mistakes_are_not_the_vendors(self, cluster, tmp_path, mistake, cause):
        probe = FsyncProbe(timeout=timedelta(seconds=5 if "storage_class" in mistake else 30))
        ending = attempt(tmp_path, cluster.settings(volumes=1) | mistake, probe)
        assert ending.outcome == "unknown"
        assert cause in ending.cause
        assert cluster.leftovers() == []

    def test_a_volume_that_never_comes_is_the_vendors(self, cluster, tmp_path):
        stalled = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass"}
        stalled |= {"metadata": {"name": "stalled"}, "provisioner": "example.com/stalled"}
        cluster.run("kubectl", "create", "-f", "-", input=json.dumps(stalled))
        settings = cluster.settings(volumes=0) | {"storage_class": "stalled"}
        ending = attempt(tmp_path, settings, FsyncProbe(timeout=timedelta(seconds=4)))
        assert (ending.outcome, ending.layer) == ("failed", "data"), ending.cause

    @pytest.mark.parametrize(
        ("daemon", "layer"), [("kubelet", "compute"), ("kube-apiserver", "control_plane")]
    )
    def test_the_node_and_the_api_server_are_separate_layers(
        self, cluster, tmp_path, daemon, layer
    ):
        with configured(tmp_path, cluster.settings(volumes=0)) as driver:
            driver.prepare()
            spec = SandboxSpec(f"vw-{daemon}", timedelta(minutes=1))
            with cluster.stopped(daemon), pytest.raises(VendorFault) as raised:
                driver.create(spec, Deadline(3))
            driver.destroy(spec.name, Deadline(60))
        # A fault with no layer of its own takes that of the create stage.
        assert (raised.value.layer or "control_plane") == layer


def test_an_api_server_in_trouble_is_asked_once_and_blamed(tmp_path):
    released, mishap = threading.Event(), None

    def respond(handler):
        if handler.command == "GET":
            handler.reply(404, b"{}")
        elif mishap == "hang":
            released.wait(30)
        elif mishap != "drop":
            handler.reply(mishap, b'{"message": "no"}', {"Audit-Id": "a-1", "Retry-After": 1})

    outcomes = {500: "failed", 429: "unknown", 401: "unknown", "drop": "failed", "hang": "failed"}
    with WebServer(respond) as server:
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig({"server": server.url}, "t")))
        with configured(tmp_path, {"kind": "kubernetes", "kubeconfig": "kubeconfig"}) as driver:
            driver.prepare()
            for mishap, outcome in outcomes.items():
                server.requests.clear()
                probe = LifecycleProbe(timeout=timedelta(seconds=1.5 if mishap == "hang" else 30))
                ending = try_once(probe, driver)
                assert (ending.outcome, ending.layer) == (outcome, "control_plane"), ending.cause
                assert "unexpected" not in ending.cause
                assert [request.command for request in server.requests].count("POST") == 1
        released.set()


def test_a_pod_whose_create_overtakes_the_delete_is_deleted_again(tmp_path):
    def respond(handler):
        deletes = [request.command for request in server.requests].count("DELETE")
        exists = handler.command == "GET" and deletes == 1
        handler.reply(*((200, b'{"metadata": {}}') if exists else (404, b"{}")))

    with WebServer(respond) as server:
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig({"server": server.url}, "t")))
        with configured(tmp_path, {"kind": "kubernetes", "kubeconfig": "kubeconfig"}) as driver:
            driver.prepare()
            driver.destroy("vw-late", Deadline(20))
    assert [request.command for request in server.requests].count("DELETE") == 2


def pod_whose_container_is(state, reason, message=""):
    container = {"state": {state: {"reason": reason, "message": message}}}
    phase = "Pending" if state == "waiting" else "Failed"
    return {"spec": {"nodeName": "a"}, "status": {"phase": phase, "containerStatuses": [container]}}


@pytest.mark.parametrize(
    ("container", "blamed"),
    [
        (("waiting", "ErrImagePull", "lookup registry.example: no such host"), OurFault),
        (("waiting", "ImagePullBackOff", 'Back-off pulling image "a"'), OurFault),
        (("terminated", "StartError", 'exec: "sh": executable file not found in $PATH'), OurFault),
        (("terminated", "Error"), OurFault),  # an image for another processor
        (("terminated", "StartError", "failed to create shim task: ttrpc: closed"), VendorFault),
    ],
)
def test_an_image_that_cannot_be_pulled_or_run_is_not_the_vendors(container, blamed):
    assert type(diagnosis.fault_for_stuck(pod_whose_container_is(*container), [])) is blamed


@pytest.mark.parametrize(("reason", "blamed"), [("OOMKilled", OurFault), ("Error", SandboxGone)])
def test_a_pod_that_outgrew_our_limit_did_not_die_by_the_vendor(reason, blamed):
    assert type(diagnosis.fault_for_ended(pod_whose_container_is("terminated", reason))) is blamed


def test_the_presets_choose_their_classes(tmp_path):
    spec = SandboxSpec("vw-a", timedelta(minutes=1), "vw-disk")
    for settings, runtime, storage in [
        ({"kind": "gke"}, "gvisor", "standard-rwo"),
        ({"kind": "gke", "runtime_class": ""}, None, "standard-rwo"),
        ({"kind": "nirvana"}, None, None),
    ]:
        with configured(tmp_path, settings) as driver:
            assert manifests.pod(driver, spec)["spec"]["runtimeClassName"] == runtime
            assert manifests.claim(driver, "vw-disk")["spec"]["storageClassName"] == storage

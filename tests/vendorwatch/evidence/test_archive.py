import json
import lzma

import boto3
import pytest
from moto.server import ThreadedMotoServer

from vendorwatch.errors import Unavailable
from vendorwatch.evidence.archive import seal
from vendorwatch.evidence.archive_format import manifest_key
from vendorwatch.evidence.observations import Record
from vendorwatch.evidence.stores import store_of
from vendorwatch.hashing import sha256


@pytest.fixture(params=["folder", "s3"])
def overwrite(request, project, monkeypatch):
    """Chooses the kind of archive, and gives a way to change it behind vendorwatch's back."""
    project.set_clock("2026-06-12T12:00:00Z")
    storage = project.config.setdefault("storage", {})
    if request.param == "folder":
        storage["archive"] = "sealed"

        def replace_file(key, content):
            (project.folder / "sealed" / key).unlink()
            (project.folder / "sealed" / key).write_bytes(content)

        yield replace_file
        return
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    client = boto3.session.Session().client("s3", "us-east-1")
    bucket = "b" + sha256(str(project.folder).encode())[:20]
    client.create_bucket(Bucket=bucket)
    storage["archive"] = f"s3://{bucket}/evidence/"
    yield lambda key, content: client.put_object(Bucket=bucket, Key=f"evidence/{key}", Body=content)
    server.stop()


def seal_now(project, store=None):
    deployment = project.open()
    return seal(deployment.ledger, store or store_of(deployment), deployment.now())


def sealed_records(store, number):
    parts = json.loads(store.get(manifest_key(number)))["parts"]
    lines = b"".join(lzma.decompress(store.get(part["key"])) for part in parts).splitlines()
    return [Record.from_json(json.loads(line)) for line in lines]


def test_finished_days_are_sealed_and_late_evidence_adds_a_part(
    project, either_database, overwrite
):
    store = store_of(project.open())
    finished = project.observe("2026-06-10T23:58Z", ".x?.", measurements='{"status":200}')
    project.observe("2026-06-12T08:00Z", "..")
    assert [seal_now(project), seal_now(project)] == [2, 0]
    first = store.get(manifest_key(1))
    late = project.observe("2026-06-10T01:00Z", "xx")
    assert seal_now(project) == 1
    assert (sealed_records(store, 1), sealed_records(store, 2)) == (finished, late)
    assert store.get(manifest_key(1)) == first
    assert json.loads(store.get(manifest_key(2)))["previous"] == sha256(first)


def test_a_changed_part_is_found(project, overwrite):
    project.observe("2026-06-10T08:00Z", "..")
    seal_now(project)
    assert project.json("archive", "verify") == {"intact": 2, "problems": []}
    [part] = json.loads(store_of(project.open()).get(manifest_key(1)))["parts"]
    overwrite(part["key"], b"forged")
    assert project.json("archive", "verify", code=1)["problems"] == [f"{part['key']} is altered"]


@pytest.mark.parametrize("fails_on", ["observations/", "manifests/"])
def test_a_seal_that_is_cut_short_is_finished_by_the_next(project, overwrite, fails_on):
    records = project.observe("2026-06-10T08:00Z", "..")
    store = store_of(project.open())

    class LosesTheReply:
        get = store.get

        def put_new(self, key, content):
            store.put_new(key, content)
            if key.startswith(fails_on):
                raise Unavailable("cut")
            return True

    with pytest.raises(Unavailable):
        seal_now(project, LosesTheReply())
    seal_now(project)
    assert sealed_records(store, 1) == records
    assert store.get(manifest_key(2)) is None


def test_another_ledgers_archive_is_never_overwritten(project, overwrite):
    store = store_of(project.open())
    store.put_new(manifest_key(1), b"theirs")
    project.observe("2026-06-10T08:00Z", "..")
    with pytest.raises(Unavailable, match="another ledger"):
        seal_now(project)
    assert store.get(manifest_key(1)) == b"theirs"

import boto3
import pytest
from moto.server import ThreadedMotoServer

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

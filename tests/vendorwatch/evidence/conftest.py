import boto3
import pytest

from tests.testbed.aws import using_aws
from vendorwatch.hashing import sha256


@pytest.fixture(params=["folder", "s3"])
def overwrite(request, project):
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
    with using_aws():
        client = boto3.session.Session().client("s3")
        bucket = "b" + sha256(str(project.folder).encode())[:20]
        client.create_bucket(Bucket=bucket)
        storage["archive"] = f"s3://{bucket}/evidence/"
        yield lambda key, body: client.put_object(Bucket=bucket, Key=f"evidence/{key}", Body=body)

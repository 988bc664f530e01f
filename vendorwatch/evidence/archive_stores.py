"""Where the archive lives: a folder or an S3 bucket. Neither ever overwrites."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from probes.guest.checkpoints import sync_folder
from vendorwatch.deployment import Deployment
from vendorwatch.util.errors import Unavailable
from vendorwatch.util.time_limits import Line, Overdue, time_to_move

_SECONDS = 30
_REST_SECONDS = 60  # or a pass over many days would wait for each in turn


class Store(Protocol):
    def put_new(self, key: str, content: bytes) -> bool:
        """Stores the content durably unless the key is taken, and says whether it did."""

    def get(self, key: str) -> bytes | None: ...


def store_of(deployment: Deployment) -> Store:
    """Any deployment but the one that files gets it for reading only."""
    store, why = _configured_store(deployment), deployment.why_not_from_here
    return ReadOnlyStore(store, why) if why else store


def _configured_store(deployment: Deployment) -> Store:
    place = deployment.config.storage.archive
    if place is None:
        return FolderStore(deployment.folders.state / "archive")
    if place.startswith("s3://"):
        return S3Store(place)
    return FolderStore(deployment.folders.config / Path(place).expanduser())


class ReadOnlyStore:
    def __init__(self, store: Store, why: str) -> None:
        self._store, self._why = store, why

    def put_new(self, key: str, content: bytes) -> bool:
        raise Unavailable(f"cannot write {key} to the archive: {self._why}")

    def get(self, key: str) -> bytes | None:
        return self._store.get(key)


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._line = Line(_REST_SECONDS, folder)  # the folder may be a network mount

    def put_new(self, key: str, content: bytes) -> bool:
        path, seconds = self._folder / key, _SECONDS + time_to_move(len(content))
        try:
            return self._line.call(seconds, lambda: _write_new(path, content))
        except OSError as error:
            cause = error.strerror or error
            raise Unavailable(f"cannot write to the archive at {path}: {cause}") from None

    def get(self, key: str) -> bytes | None:
        path = self._folder / key
        try:
            size = self._line.call(_SECONDS, path.stat).st_size
            return self._line.call(_SECONDS + time_to_move(size), path.read_bytes)
        except FileNotFoundError:
            return None
        except OSError as error:
            cause = error.strerror or error
            raise Unavailable(f"cannot read the archive at {path}: {cause}") from None


def _write_new(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
        draft.write(content)
        draft.flush()
        os.fchmod(draft.fileno(), 0o444)
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)  # unlike a rename, this refuses to replace
        except FileExistsError:
            return False
    sync_folder(path.parent)
    return True


class S3Store:
    """Credentials, region and endpoint come from the usual AWS settings."""

    def __init__(self, url: str) -> None:
        import boto3
        from botocore.config import Config

        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/" if prefix.strip("/") else ""
        # A conditional put is safe to repeat, so boto3 may retry here.
        config = Config(connect_timeout=10, read_timeout=60, retries={"total_max_attempts": 3})
        self._line = Line(_REST_SECONDS, url)
        with self._failures():  # making a client looks for credentials, perhaps over the network
            session = boto3.session.Session()
            self._client = self._line.call(_SECONDS, lambda: session.client("s3", config=config))

    def put_new(self, key: str, content: bytes) -> bool:
        with self._failures(expected="PreconditionFailed"):
            put = partial(
                self._client.put_object,
                Bucket=self._bucket,
                Key=self._prefix + key,
                Body=content,
                IfNoneMatch="*",
                ChecksumAlgorithm="SHA256",  # a bucket with Object Lock demands a checksum
            )
            self._line.call(_SECONDS + time_to_move(len(content)), put)
            return True
        return False

    def get(self, key: str) -> bytes | None:
        with self._failures(expected="NoSuchKey"):
            get = partial(self._client.get_object, Bucket=self._bucket, Key=self._prefix + key)
            reply = self._line.call(_SECONDS, get)
            seconds = _SECONDS + time_to_move(reply.get("ContentLength", 0))
            return bytes(self._line.call(seconds, reply["Body"].read))
        return None

    @contextmanager
    def _failures(self, expected: str | None = None) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError, Overdue) as error:
            if not isinstance(error, ClientError) or error.response["Error"]["Code"] != expected:
                raise Unavailable(f"cannot use the archive at {self._url}: {error}") from None

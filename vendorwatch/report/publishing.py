"""Putting the report where people will find it."""

import os
import tempfile
from functools import partial
from pathlib import Path

from vendorwatch.deployment import Deployment
from vendorwatch.util.errors import InputError, Unavailable
from vendorwatch.util.time_limits import Overdue, time_to_move, within

REPORT_VARIABLE = "VENDORWATCH_REPORT_URL"
_SECONDS = 30


def latest_report(deployment: Deployment) -> Path:
    return deployment.folders.state / "report.html"


def report_url(deployment: Deployment) -> str | None:
    return deployment.config.report.url or os.environ.get(REPORT_VARIABLE)


def save(page: str, path: Path) -> None:
    """Whole or not at all, since the last one may be being read."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(page, encoding="utf-8")
            return
        with tempfile.TemporaryDirectory(dir=path.resolve().parent, prefix=".") as folder:
            Path(folder, "draft").write_text(page, encoding="utf-8")
            Path(folder, "draft").replace(path.resolve())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def publish(deployment: Deployment, page: str) -> None:
    save(page, latest_report(deployment))
    place = deployment.config.report.publish_to
    if not place:
        return
    if place.startswith("s3://"):
        put = partial(_upload, page, place)
    else:  # perhaps a network mount
        put = partial(save, page, deployment.folders.config / Path(place).expanduser())
    try:
        within(_SECONDS + time_to_move(len(page)), put)
    except Overdue as error:
        raise Unavailable(f"cannot publish the report at {place}: {error}") from None


def _upload(page: str, url: str) -> None:
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, _, key = url.removeprefix("s3://").partition("/")
    try:
        boto3.session.Session().client("s3").put_object(
            Bucket=bucket, Key=key, Body=page.encode(), ContentType="text/html; charset=utf-8"
        )
    except (BotoCoreError, ClientError) as error:
        raise Unavailable(f"cannot publish the report at {url}: {error}") from None

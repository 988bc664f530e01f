"""One HTTP request, and whether a failure leaves it in doubt."""

import json
from typing import Any

from vendorwatch.outbox import NotSent, ReplyLost
from vendorwatch.util.downloads import NoAnswer, Reply, request
from vendorwatch.util.files import MEGABYTE
from vendorwatch.util.formatting import one_line
from vendorwatch.util.time_limits import time_to_move

_SECONDS = 60
_MAX_REPLY_BYTES = 16 * MEGABYTE
_MAY_HAVE_BEEN_TAKEN = (302, 303, 408, 409)


def call(method: str, url: str, whom: str, **options: Any) -> Reply:
    """Follows no redirect and never retries. No error quotes the URL, which may be a secret."""
    size = len(options.get("data") or json.dumps(options.get("json")))
    seconds = _SECONDS + time_to_move(size)
    try:
        reply = request(method, url, _MAX_REPLY_BYTES, seconds, allow_redirects=False, **options)
    except NoAnswer as error:
        if error.has_sent:
            raise ReplyLost(f"{whom} did not confirm ({error})") from None
        raise NotSent(f"{whom} could not be reached ({error})") from None
    status = reply.status
    if status >= 500 or status in _MAY_HAVE_BEEN_TAKEN:
        raise ReplyLost(f"{whom} answered {status}")
    if status >= 300:
        said = one_line(reply.content.decode(errors="replace"), 200)
        raise Rejected(status, f"{whom} answered {status}: {said}")
    return reply


class Rejected(NotSent):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

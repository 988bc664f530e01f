"""One HTTP request, and whether a failure leaves it in doubt."""

import ssl
from typing import Any

import requests
from urllib3.exceptions import ConnectTimeoutError, MaxRetryError

from vendorwatch.outbox import NotSent, ReplyLost
from vendorwatch.util.formatting import one_line

_TIMEOUTS = (10, 120)
_MAY_HAVE_BEEN_TAKEN = (302, 303, 408, 409)


def call(method: str, url: str, whom: str, **options: Any) -> requests.Response:
    """Follows no redirect and never retries. No error quotes the URL, which may be a secret."""
    try:
        response = requests.request(
            method, url, timeout=_TIMEOUTS, allow_redirects=False, **options
        )
    except (requests.exceptions.InvalidHeader, requests.exceptions.InvalidURL, UnicodeError):
        raise NotSent(f"the address or a header for {whom} is not valid") from None
    except requests.RequestException as error:
        if _never_connected(error):
            raise NotSent(f"{whom} could not be reached") from None
        raise ReplyLost(f"{whom} did not confirm ({type(error).__name__})") from None
    status = response.status_code
    if status >= 500 or status in _MAY_HAVE_BEEN_TAKEN:
        raise ReplyLost(f"{whom} answered {status}")
    if status >= 300:
        raise Rejected(status, f"{whom} answered {status}: {one_line(response.text, 200)}")
    return response


class Rejected(NotSent):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _never_connected(error: requests.RequestException) -> bool:
    cause = error.args[0] if error.args else None
    if not isinstance(cause, MaxRetryError) or cause.reason is None:
        return False
    # A refused connection and a failed lookup are both kinds of `ConnectTimeoutError`.
    sure = ConnectTimeoutError | ssl.SSLCertVerificationError
    return any(isinstance(each, sure) for each in (cause.reason, *cause.reason.args))

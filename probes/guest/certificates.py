"""Telling a server's expired certificate from an expired root in our own trust store."""

from __future__ import annotations

import ssl
import time
from functools import lru_cache

from probes.guest.streams import Stream, TlsStream

EXPIRED = 10  # OpenSSL's code, for a certificate at any place in the chain
_NO_CHECK_TIME = 0x200000  # X509_V_FLAG_NO_CHECK_TIME, for which `ssl` has no name


def serves_an_expired_one(fresh: Stream, host: str, authorities: str | None = None) -> bool:
    """Shakes hands again, checking all but the dates, since a failed handshake shows nothing."""
    certificate = TlsStream(fresh, undated_context(authorities), host).certificate
    return ssl.cert_time_to_seconds(certificate["notAfter"]) < time.time()


@lru_cache(maxsize=None)
def undated_context(authorities: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=authorities)
    context.verify_flags |= _NO_CHECK_TIME
    return context

"""Modal's SDK has no setting for its retries, so they are taken out where they are made.

A release that lacks one of these names fails to load, rather than hiding failures.
"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from modal._utils import grpc_utils
from modal.sandbox import _task_command_router_client as router


def turn_off_retries() -> None:
    call_api = grpc_utils._retry_transient_errors
    call_router: Any = router.call_with_retries_on_transient_errors

    async def call_api_once(method: Any, request: Any, retry: Any, metadata: Any = None) -> Any:
        once = replace(retry, max_retries=0, attempt_timeout=None, total_timeout=None)
        return await call_api(method, request, once, metadata)

    async def call_router_once(call: Any, **options: Any) -> Any:
        return await call_router(call, **options | {"max_retries": 0})

    patch("modal._grpc_client._retry_transient_errors", call_api_once).start()
    patch.object(router, "call_with_retries_on_transient_errors", call_router_once).start()
    for module, name in (
        (grpc_utils, "create_channel_with_fallbacks"),
        (router, "_connect_channel"),
    ):
        patch.object(module, name, getattr(module, name).__wrapped__).start()
    defaults: Any = router.TaskCommandRouterClient.__init__.__kwdefaults__
    defaults["stream_stdio_max_retries"] *= 0
    _renew_tokens_beforehand()


def _renew_tokens_beforehand() -> None:
    """Left alone, the SDK renews a sandbox's token only when it is refused, and then resends."""
    client = router.TaskCommandRouterClient
    lease, renew_if_expiring = client._lease, client._refresh_jwt

    @asynccontextmanager
    async def lease_with_a_fresh_token(self: Any) -> AsyncIterator[None]:
        async with lease(self):
            if self._jwt_exp is not None:
                await renew_if_expiring(self)
            yield

    async def renew_for_the_next_call(self: Any) -> None:
        self._jwt_exp = 0
        if refusal := sys.exception():  # which the caller is handling
            raise refusal

    patch.object(client, "_lease", lease_with_a_fresh_token).start()
    patch.object(client, "_refresh_jwt", renew_for_the_next_call).start()

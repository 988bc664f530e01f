"""A tunnel through `ssh -W`, whose stages are timed by the lines of its log."""

from __future__ import annotations

import re
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import SplitResult, unquote

from probes.guest.streams import Broken, Refused, SocketStream, Stages, Stream, authority

_OPTIONS = ("BatchMode=yes", "StrictHostKeyChecking=yes", "ConnectionAttempts=1")
# Anything not known to be the server's failure is taken for a mistake in our settings.
_FAILURE = re.compile(
    r"connect to host|resolve hostname|Connection (closed|reset|timed out)|exchange_identification"
    r"|banner exchange|open failed: (connect failed|resource shortage)|closed by remote host"
)
_REFUSAL = re.compile(
    r"Permission denied|Host key verification|administratively prohibited|Too many auth"
    r"|Unable to negotiate|Operation not permitted"
)


def forward(
    proxy: SplitResult, host: str, port: int, options: list[str], stages: Stages, stack: ExitStack
) -> Stream:
    command = ["ssh", "-vv", "-F", "/dev/null", "-W", authority(host, port), *options]
    command += [f"-o{option}" for option in _OPTIONS] + ["-p", str(proxy.port or 22)]
    command += ["-l", unquote(proxy.username)] if proxy.username else []
    data, their_data = map(stack.enter_context, socket.socketpair())
    log, their_log = map(stack.enter_context, socket.socketpair())
    with their_data, their_log:
        try:
            process = subprocess.Popen(
                [*command, "--", proxy.hostname or ""],
                stdin=their_data.fileno(),
                stdout=their_data.fileno(),
                stderr=their_log.fileno(),
            )
        except OSError as error:
            raise Refused(f"could not start ssh: {error.strerror}") from None
    stack.callback(process.wait)
    stack.callback(process.kill)
    _follow(SocketStream(log, stages), stages)
    log.shutdown(socket.SHUT_RD)  # or ssh would block once nobody reads
    return SocketStream(data, stages)


def _follow(log: Stream, stages: Stages) -> None:
    unread = ""
    complaints: list[str] = []
    for received in iter(lambda: log.receive(4096), b""):
        *lines, unread = (unread[-4096:] + received.decode(errors="replace")).split("\n")
        for line in lines:
            if line.startswith(("debug2: resolving", "debug2: resolve_canonicalize")):
                stages.begin("dns")  # the client's start is our cost
            elif line.startswith("debug1: Connecting to") and stages.name == "dns":
                stages.then("connect")
            elif line.startswith("debug1: Connection established"):
                stages.then("handshake")
            elif line.startswith("debug1: channel_connect_stdio_fwd"):
                stages.target_named = True
            elif line.startswith("debug2: channel 0: open confirm"):
                return
            elif not line.startswith(("debug", "OpenSSH_", "Authenticated to")):
                complaints = [*complaints[-2:], line.strip()]
    said = " ".join(complaints) or "ssh ended without a word"
    raise (Broken if _FAILURE.search(said) and not _REFUSAL.search(said) else Refused)(said)

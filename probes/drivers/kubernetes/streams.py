"""Exec and port forwarding, over the API server's WebSockets."""

import json
import select
import socket
import ssl
import threading
from contextlib import suppress
from typing import Any

from websocket import ABNF, WebSocketException

from probes.deadline import Deadline
from probes.drivers.base import MAX_OUTPUT_BYTES, ExecResult, too_much_output
from probes.faults import OurFault, Unreachable, VendorFault, excerpt
from probes.observation import Layer

_STDIN, _STDOUT, _STDERR, _STATUS = range(4)
_DATA = (ABNF.OPCODE_BINARY, ABNF.OPCODE_TEXT)
_CHUNK_BYTES = 8 * 1024  # which a socket that has any room takes whole


def finish_command(connection: Any, stdin: bytes, deadline: Deadline) -> ExecResult:
    """Reads the frames itself, since the SDK's reader keeps all of them, without a bound."""
    received = {channel: bytearray() for channel in (_STDOUT, _STDERR, _STATUS)}
    unsent = memoryview(stdin)
    try:
        while not received[_STATUS]:
            unsent = _feed(connection, unsent, deadline)
            connection.settimeout(deadline.remaining())
            opcode, frame = connection.recv_data(control_frame=True)
            if opcode == ABNF.OPCODE_CLOSE:
                raise Unreachable("the command's stream closed early", layer=Layer.COMPUTE)
            if opcode in _DATA and frame and frame[0] in received:
                received[frame[0]] += frame[1:]
            if sum(map(len, received.values())) > MAX_OUTPUT_BYTES:
                raise too_much_output()
    finally:
        connection.shutdown()
    exit_code = _exit_code(json.loads(received[_STATUS]))
    return ExecResult(exit_code, bytes(received[_STDOUT]), bytes(received[_STDERR]))


def _feed(connection: Any, unsent: memoryview, deadline: Deadline) -> memoryview:
    """Sends until there is something to read, and returns the rest.

    Not on a thread of its own: a TLS socket that two threads use can report an end that never came.
    """
    raw = connection.sock
    while unsent and not (isinstance(raw, ssl.SSLSocket) and raw.pending()):
        readable, writable, _ = select.select([raw], [raw], [], deadline.remaining())
        if readable or not writable:
            break
        connection.settimeout(deadline.remaining())
        try:
            connection.send_binary(bytes([_STDIN]) + unsent[:_CHUNK_BYTES])
        except (OSError, WebSocketException):  # the command may end without reading it all
            return unsent[:0]
        unsent = unsent[_CHUNK_BYTES:]
    return unsent


def _exit_code(status: Any) -> int:
    if status["status"] == "Success":
        return 0
    for cause in status.get("details", {}).get("causes", []):
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    message = status.get("message", "")
    blamed = OurFault if "executable file not found" in message else VendorFault
    raise blamed(excerpt(message), layer=Layer.COMPUTE)


def serve_once(forwarded: Any, deadline: Deadline) -> int:
    """Joins the first connection to the port that it returns with a forwarded socket."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(deadline.remaining())

    def relay() -> None:
        with suppress(OSError), listener, forwarded, listener.accept()[0] as near:
            other = {near: forwarded, forwarded: near}
            while ready := select.select(list(other), [], [], max(0, -deadline.overdue_by()))[0]:
                if not (data := ready[0].recv(_CHUNK_BYTES)):
                    return
                other[ready[0]].sendall(data)

    port: int = listener.getsockname()[1]
    threading.Thread(target=relay, daemon=True).start()
    return port

"""The first process of a local sandbox: runs each command that it is sent, until its time is up.

It is started from its source text, on the standard library alone, so that it starts quickly.
Its arguments are its socket, the time at which it expires, and a command that ends the sandbox.
"""

import os
import select
import signal
import socket
import sys
import time

HOST_MARK = "VENDORWATCH_SANDBOX_HOST"
GUEST_MARK = "VENDORWATCH_SANDBOX"
_SET_CHILD_SUBREAPER = 36


def serve(listener: socket.socket, expires: float) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps handlers and orphans
    while (left := expires - time.time()) > 0:
        if select.select([listener], [], [], min(left, 1))[0]:
            with listener.accept()[0] as client:
                if os.fork() == 0:
                    try:
                        listener.close()
                        handle(client)
                    finally:
                        os._exit(0)


def handle(client: socket.socket) -> None:
    """Takes three descriptors and a command that ends in NUL; answers with its exit code."""
    request, streams, _, _ = socket.recv_fds(client, 65536, 3)
    while not request.endswith(b"\0"):
        if not (more := client.recv(65536)):
            return
        request += more
    wakeup, alarm = os.pipe()
    signal.signal(signal.SIGCHLD, lambda *_: os.write(alarm, b"."))
    environment = dict(os.environ)
    environment[GUEST_MARK] = environment.pop(HOST_MARK)
    for stream in streams:
        os.set_inheritable(stream, False)
    pid = os.posix_spawn(
        "/bin/sh",
        [b"sh", b"-c", request[:-1]],
        environment,
        file_actions=[(os.POSIX_SPAWN_DUP2, stream, n) for n, stream in enumerate(streams)],
        setpgroup=0,
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    for stream in streams:
        os.close(stream)
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        ready = select.select([client.fileno(), wakeup], [], [], 1)[0]
        if client.fileno() in ready:
            os.killpg(pid, signal.SIGKILL)  # the caller gave up
            return
        if ready:
            os.read(wakeup, 64)
    code = os.waitstatus_to_exitcode(ended[1])
    client.sendall(bytes([code if code >= 0 else 128 - code]))


def main() -> None:
    listener = socket.socket(fileno=int(sys.argv[1]))
    listener.set_inheritable(False)
    confined = os.getpid() == 1
    if not confined and sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    serve(listener, expires=float(sys.argv[2]))
    if not confined:  # in a PID namespace, the kernel ends the others with us
        os.execv(sys.argv[3], sys.argv[3:])


if __name__ == "__main__":
    main()

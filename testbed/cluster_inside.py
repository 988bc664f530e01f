"""Jobs that must run inside the test cluster's namespaces.

Usage: cluster_inside.py relay DESCRIPTOR HOST PORT
       cluster_inside.py listen DESCRIPTOR HOST PORT
       cluster_inside.py cut-power MOUNT_POINT IMAGE NAMESPACE POD
"""

import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import disk_vendor


def relay(descriptor, host, port):
    def serve(near):
        with suppress(OSError), near, socket.create_connection((host, int(port))) as far:
            other = {near: far, far: near}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    listener = socket.socket(fileno=int(descriptor))
    while True:
        threading.Thread(target=serve, args=listener.accept()[:1], daemon=True).start()


def listen(descriptor, host, port):
    """Hands a listening socket out of the namespace."""
    listener = socket.create_server((host, int(port)))
    socket.send_fds(socket.socket(fileno=int(descriptor)), [b"."], [listener.fileno()])


def cut_power(mount_point, image, namespace, pod):
    """What a node's crash and return do to its disk and its pod."""
    disk_vendor.cut_power(mount_point, image)
    subprocess.run(["kubectl", "-n", namespace, "delete", "pod", pod], check=True)
    subprocess.run(["umount", mount_point], check=True)
    while disk_vendor.is_attached(image):
        time.sleep(0.05)
    subprocess.run(["mount", "-o", "loop", image, mount_point], check=True)


if __name__ == "__main__":
    {"relay": relay, "listen": listen, "cut-power": cut_power}[sys.argv[1]](*sys.argv[2:])

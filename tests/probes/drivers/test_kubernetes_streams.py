import os
import threading
from contextlib import contextmanager

import websocket
from websockets.sync.server import serve

from probes.deadline import Deadline
from probes.drivers.kubernetes.streams import finish_command

SUCCESS = b'\3{"status": "Success"}'


@contextmanager
def connected_to(command):
    with serve(command, "127.0.0.1", 0, max_queue=1, close_timeout=0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield websocket.create_connection(f"ws://127.0.0.1:{server.socket.getsockname()[1]}")


def test_one_thread_feeds_a_command_that_prints_as_it_reads():
    noise, senders = os.urandom(12_000_000), set()  # more than the sockets' buffers hold

    def every_fourth_byte(stream):
        left = len(noise)
        stream.ping(b"\1not output")
        while left:
            chunk = stream.recv()[1:]
            left -= len(chunk)
            stream.send(b"\1" + chunk[::4])
        stream.send(SUCCESS)

    with connected_to(every_fourth_byte) as connection:
        send = connection.send_binary
        connection.send_binary = lambda data: senders.add(threading.current_thread()) or send(data)
        result = finish_command(connection, noise, Deadline(60))
    assert result.stdout == noise[::4]
    assert senders == {threading.current_thread()}


def test_a_command_may_end_without_reading_its_input():
    with connected_to(lambda stream: stream.send(SUCCESS)) as connection:
        assert finish_command(connection, bytes(12_000_000), Deadline(60)).exit_code == 0

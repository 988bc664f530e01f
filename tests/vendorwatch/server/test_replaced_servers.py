"""Replacing a real code server while a client, such as a busy daemon, is still connected."""

import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
import psutil
import pytest
from dagster._grpc.client import DagsterGrpcClient

from testbed.programs import free_port, wait_for
from vendorwatch.server.dagster_home import dagster_home, environment_for
from vendorwatch.server.services import Services


def code_servers():
    everyone = psutil.Process().children(recursive=True)
    return [each for each in everyone if each.name() == "dagster-code"]


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_the_last_server_serves_its_clients_until_they_leave(project):
    deployment = project.open()
    variables = environment_for(deployment, dagster_home(deployment))
    with TemporaryDirectory() as folder:  # whose path is short enough for a socket
        address = ("127.0.0.1", free_port())
        services = Services(deployment, Path(folder), address, variables, threading.Event())
        client = DagsterGrpcClient(socket=f"{folder}/code")
        try:
            assert services._start_code_server()
            [last], its_id = code_servers(), client.get_server_id()
            with client._channel() as call_under_way:
                grpc.channel_ready_future(call_under_way).result(30)
                services.replace_code_server()
                time.sleep(4)  # in which a server with no runs would end, if it were told to
                assert client.get_server_id() == its_id
            wait_for(lambda: not last.is_running(), "the last server to end", 60)
            assert client.get_server_id() != its_id
        finally:
            services.stop()

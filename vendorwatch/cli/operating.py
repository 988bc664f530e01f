"""Commands for whoever keeps vendorwatch running."""

from typing import Annotated

import typer

from vendorwatch.cli.common import opened
from vendorwatch.errors import InputError

commands = typer.Typer()


@commands.command()
def metrics(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve them, until stopped.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to bind.")] = "127.0.0.1",
) -> None:
    """Print or serve Prometheus metrics."""
    from prometheus_client import CollectorRegistry, generate_latest, start_http_server

    from vendorwatch.watch.metrics import LedgerCollector

    with opened() as deployment:
        registry = CollectorRegistry()
        registry.register(LedgerCollector(deployment))
        if port is None:
            print(generate_latest(registry).decode(), end="")
            return
        try:
            _, thread = start_http_server(port, host, registry)
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port} ({error.strerror})") from None
        thread.join()

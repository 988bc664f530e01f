"""Setting the demo up, and taking one vendor's proxy down on a timetable."""

import json
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from string import Template

from vendorwatch.config.loading import FILE_NAME, load_config
from vendorwatch.demo.servers import Service
from vendorwatch.deployment import Deployment
from vendorwatch.evidence.observations import Stream, latest_of
from vendorwatch.util.errors import InputError
from vendorwatch.util.files import exclusively

_RAM_DISK = Path("/dev/shm")
_CALM_SECONDS, _OUTAGE_SECONDS, _REPEAT_SECONDS = 20, 60, 600


@contextmanager
def demo_deployment(folder: Path) -> Iterator[Deployment]:
    template = files("vendorwatch.demo").joinpath("demo.yaml").read_text()
    with ExitStack() as stack:
        _take_over(folder, template, stack)
        site = Service()
        services = {"site": site, "steady_api": Service(), "shaky_api": Service()}
        services |= {"steady_proxy": Service(proxy_to=site), "shaky_proxy": Service(proxy_to=site)}
        for service in services.values():
            service.start()
            stack.callback(service.stop)
        # Where there is no tmpfs, as on macOS, this vendor's fsync is honest too.
        scratch = tempfile.TemporaryDirectory(
            prefix="vendorwatch-demo-", dir=_RAM_DISK if _RAM_DISK.is_dir() else None
        )
        values = {name: service.address for name, service in services.items()}
        values["ram_disk"] = json.dumps(stack.enter_context(scratch))
        (folder / FILE_NAME).write_text(Template(template).substitute(values))
        # VENDORWATCH_HOME may hold real state, which the demo must stay out of.
        loaded = load_config(folder / FILE_NAME, home=folder / ".vendorwatch")
        deployment = stack.enter_context(Deployment(loaded))
        stopping = threading.Event()
        gremlin = threading.Thread(
            target=_break_proxy, args=(deployment, services["shaky_proxy"], stopping)
        )
        gremlin.start()
        stack.callback(gremlin.join)
        stack.callback(stopping.set)
        yield deployment


def _take_over(folder: Path, template: str, stack: ExitStack) -> None:
    config = folder / FILE_NAME
    try:
        if config.exists() and not config.read_text().startswith(template.partition("\n")[0]):
            raise InputError(f"{config} is not the demo's; choose another --folder")
        folder.mkdir(parents=True, exist_ok=True)
        alone = stack.enter_context(exclusively(folder / "demo.lock", wait=False))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; choose another --folder") from None
    if not alone:
        raise InputError(f"a demo is already running in {folder}")


def _break_proxy(deployment: Deployment, proxy: Service, stopping: threading.Event) -> None:
    began = deployment.now()
    stream = Stream("shaky", "tunnel", deployment.config.vantage)
    # An outage before the canaries start would go unseen.
    while not any(each.at > began for each in latest_of(deployment.ledger, stream)):
        if stopping.wait(1):
            return
    calm = _CALM_SECONDS
    while not stopping.wait(calm):
        proxy.stop()
        print(f"Demo: the proxy of `shaky` has stopped for {_OUTAGE_SECONDS} s.", flush=True)
        if stopping.wait(_OUTAGE_SECONDS):
            return
        proxy.start()
        calm = _REPEAT_SECONDS

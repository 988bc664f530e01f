"""One long attempt at a vendor, whose outcome is no evidence for a contract."""

from collections.abc import Callable

from probes.observation import Observation
from probes.probe import Probe
from vendorwatch.deployment import Deployment
from vendorwatch.watch.runner import Runner
from vendorwatch.watch.series import Series


def observe(
    deployment: Deployment,
    vendor: str,
    series: str,
    probe: Probe,
    meanwhile: Callable[[], object] = lambda: None,
) -> Observation:
    runner = Runner(deployment, deployment.config.vantage)
    runner.start(Series(vendor, series, probe, deployment.config.vendor(vendor).driver))
    try:
        while not (observations := runner.collect(0.2)):
            meanwhile()
        return observations[0]
    finally:
        runner.abandon()  # after Ctrl-C, so that the sandbox is removed now
        runner.await_cleanup()

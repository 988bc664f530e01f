"""Tells a dead man's switch that the watch is alive, so that someone notices when it is not."""

from probes.attempt import Attempt
from probes.deadline import Deadline
from probes.kinds.http import HttpProbe
from vendorwatch.deployment import Deployment
from vendorwatch.watch.own_health import own_health

EVERY_SECONDS = 60
_TIMEOUT_SECONDS = 10


def beat(deployment: Deployment) -> None:
    """Stays silent unless vendorwatch is well: a watcher that cannot record or alert is dead."""
    url = deployment.config.monitoring.heartbeat_url
    if url and not own_health(deployment).troubles:
        HttpProbe(url=url).run(Attempt(Deadline(_TIMEOUT_SECONDS)))

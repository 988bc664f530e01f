"""The resource through which every asset, job and sensor reaches the core."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from assets.storage_check import require_lasting_storage
from vendorwatch.alerts.delivery import deliver_alerts
from vendorwatch.config.loading import load_and_keep_config
from vendorwatch.deployment import Deployment


class DeploymentResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Holds only the config's path, since the UI shows a resource's fields."""

    config_path: str

    @contextmanager
    def opened(self, slack_patience: float = 0) -> Iterator[Deployment]:
        """Reads the config afresh. Alerts that were raised meanwhile are delivered at the end."""
        loaded = load_and_keep_config(Path(self.config_path))
        require_lasting_storage(loaded)
        with loaded.scrubber.scrubbing_errors(), Deployment(loaded) as deployment:
            yield deployment
            deliver_alerts(deployment, slack_patience)

"""Keeping watch in the test's own process."""

import threading
from datetime import timedelta

from testbed.programs import wait_for
from vendorwatch.watch.loop import Watch


class Watching:
    """A watch on a thread of its own."""

    def __init__(self, project, **options):
        self.records = []
        self._watch = Watch(project.open(), **options)
        self.thread = threading.Thread(target=self._run)

    def _run(self):
        for records in self._watch.run(timedelta(minutes=1)):
            self.records += records

    def wait_for(self, outcome, count=2, series="api"):
        known = len(self.records)

        def fresh():
            return [r for r in self.records[known:] if (r.series, r.outcome) == (series, outcome)]

        wait_for(lambda: len(fresh()) >= count, f"{count} {outcome} observations")

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self._watch.stop()
        self.thread.join()

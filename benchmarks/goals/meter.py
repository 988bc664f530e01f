"""What a process costs, with everything that it has started."""

from contextlib import suppress

import psutil

MEGABYTE = 10**6


class Meter:
    def __init__(self, pid):
        self._root = psutil.Process(pid)

    def cpu_seconds(self):
        """So far, in the processes that have ended too."""
        return self._sum(lambda process: sum(process.cpu_times()[:4]))

    def megabytes(self, named=""):
        """Of the processes with `named` in their command. A page that they share counts once."""

        def read(process):
            return process.memory_full_info().pss if named in " ".join(process.cmdline()) else 0

        return self._sum(read) / MEGABYTE

    def _sum(self, read):
        total = 0
        for process in (self._root, *self._root.children(recursive=True)):
            with suppress(psutil.Error):
                total += read(process)
        return total

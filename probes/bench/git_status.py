"""`git status` before a pause and straight after it, when a vendor may still be fetching pages."""

from probes.attempt import Attempt
from probes.bench.settings import BenchSettings
from probes.bench.workload import Progress, Workload
from probes.drivers.base import Capability
from probes.guest.git_tree import add_files, status_seconds
from probes.kinds.pause_resume import pause_and_resume
from probes.observation import Layer
from probes.stats import percentile
from probes.steps.guest_calls import Guest, new_folder_name

_FILES_PER_CALL = 1000
_MOST_ROUNDS = 5
_HOLD_SECONDS = 1


def run(attempt: Attempt, settings: BenchSettings, progress: Progress) -> None:
    guest, folder = Guest.create(attempt, None), new_folder_name()
    with attempt.stage("prepare", Layer.DATA):
        for first in range(0, settings.git_files, _FILES_PER_CALL):
            end = min(first + _FILES_PER_CALL, settings.git_files)
            guest.call(add_files, folder, first, end)
            progress.done = end / settings.git_files / 2
        guest.call(status_seconds, folder)
    warm, cold = [], []
    rounds = min(settings.rounds, _MOST_ROUNDS)
    for _ in range(rounds):
        warm.append(guest.call(status_seconds, folder))
        pause_and_resume(attempt, guest, _HOLD_SECONDS)
        cold.append(guest.call(status_seconds, folder))
        progress.done += 1 / rounds / 2
    warm_ms, cold_ms = (round(percentile(each, 50) * 1000, 2) for each in (warm, cold))
    attempt.measurements.update(files=settings.git_files, warm_ms=warm_ms, cold_ms=cold_ms)
    guest.tidy(folder)


WORKLOAD = Workload(run, frozenset({Capability.EXEC, Capability.PAUSE}), lambda settings: 1800)

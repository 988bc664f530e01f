"""IOPS, and whether throughput lasts once a volume's burst credit is spent."""

import math
from collections.abc import Sequence

from probes.attempt import Attempt
from probes.bench.settings import BenchSettings
from probes.bench.workload import Progress, Workload
from probes.drivers.base import Capability
from probes.faults import OurFault, excerpt
from probes.guest.direct_io import Work, at_random, survey, write_in_order
from probes.observation import Layer
from probes.steps.guest_calls import LONGEST_CALL_SECONDS, Guest, new_folder_name

_FEWEST_SLICES = 8


def run(attempt: Attempt, settings: BenchSettings, progress: Progress) -> None:
    guest, folder = Guest.with_storage(attempt), new_folder_name()
    seconds = settings.sustain.total_seconds()
    with attempt.stage("prepare", Layer.DATA):
        disk = guest.call(survey, folder)
        size, filled = min(settings.file_mib, disk.free_mebibytes // 2), 0
        if size < 1:
            raise OurFault("the disk is full")
        # Allocating is slower than overwriting, and would drag down the first quarter.
        while filled < size:
            left = size - filled
            work = guest.call(write_in_order, folder, size, filled, left, LONGEST_CALL_SECONDS)
            filled += work.operations
    file_system = disk.file_system and excerpt(disk.file_system, 40)
    attempt.measurements.update(
        file_system=file_system, file_mib=size, queue_depth=settings.queue_depth
    )
    with attempt.stage("iops", Layer.DATA):
        each = min(seconds / 4, LONGEST_CALL_SECONDS / 2)
        for name, writing in (("read_iops", False), ("write_iops", True)):
            work = guest.call(at_random, folder, size, writing, settings.queue_depth, each)
            attempt.measurements[name] = round(_rate([work]))
    slices: list[Work] = []
    count = max(_FEWEST_SLICES, 4 * math.ceil(seconds / LONGEST_CALL_SECONDS / 4))
    with attempt.stage("sustain", Layer.DATA):
        while len(slices) < count:
            first = sum(work.operations for work in slices)
            slices.append(guest.call(write_in_order, folder, size, first, None, seconds / count))
            progress.curves["mib_per_second"] = [round(_rate([work]), 1) for work in slices]
            progress.done = len(slices) / count
    attempt.measurements.update(quarters(slices), sustained_seconds=seconds)
    guest.tidy(folder)


def quarters(slices: Sequence[Work]) -> dict[str, float | None]:
    quarter = len(slices) // 4
    first, last = _rate(slices[:quarter]), _rate(slices[-quarter:])
    return {
        "mib_per_second": round(_rate(slices), 1),
        "first_quarter_mib_per_second": round(first, 1),
        "last_quarter_mib_per_second": round(last, 1),
        "last_over_first": round(last / first, 3) if first else None,
    }


def _rate(slices: Sequence[Work]) -> float:
    seconds = sum(work.seconds for work in slices)
    return sum(work.operations for work in slices) / seconds if seconds > 0 else 0


WORKLOAD = Workload(
    run,
    frozenset({Capability.EXEC}),
    lambda settings: 900 + 1.25 * settings.sustain.total_seconds(),
)

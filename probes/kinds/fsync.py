"""Does fsync do any work? That it does is no proof of durability: only a crash shows that."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, ClassVar

from pydantic import Field

from probes.attempt import Attempt
from probes.drivers.base import Capability
from probes.durations import Duration
from probes.faults import OurFault, VendorFault, excerpt
from probes.guest.sync_timing import SyncTimings, measure
from probes.observation import Layer, Measurement
from probes.probe import Probe
from probes.stats import percentile, percentiles_ms
from probes.steps.guest_calls import LONGEST_CALL_SECONDS, Guest, new_folder_name

NO_OP_UNDER_NS = 10_000
WORK_FROM_NS = 50_000
WORK_OVER_CLEAN = 3
_FEWEST_SAMPLES = 10


class SyncVerdict(StrEnum):
    SYNCED = "synced"
    NO_OP = "no_op"
    UNCLEAR = "unclear"


class FsyncProbe(Probe):
    """`expect` is the worst verdict that is accepted."""

    kind: str = "fsync"
    every: Duration = timedelta(hours=1)
    timeout: Duration = timedelta(minutes=3)
    expect: SyncVerdict = SyncVerdict.SYNCED
    samples: Annotated[int, Field(ge=_FEWEST_SAMPLES, le=10_000)] = 300
    fio: bool = True

    needs: ClassVar = frozenset({Capability.EXEC})
    subject: ClassVar = "fsync of 4 KiB appends inside a sandbox"
    vouches_for = Layer.DATA
    reports = ("verdict",)
    always_hashed = "expect samples fio"

    def run(self, attempt: Attempt) -> None:
        guest = Guest.with_storage(attempt)
        with attempt.stage("measure", Layer.DATA):
            seconds = min(attempt.deadline.remaining() / 2, 2 * LONGEST_CALL_SECONDS)
            timings = guest.call(measure, new_folder_name(), self.samples, seconds, self.fio)
        verdict, reason = judge(timings)
        attempt.measurements.update(_measurements(timings), verdict=verdict.value, reason=reason)
        if verdict is SyncVerdict.NO_OP and self.expect is not SyncVerdict.NO_OP:
            raise VendorFault(f"fsync does nothing: {reason}")
        if verdict is SyncVerdict.UNCLEAR and self.expect is SyncVerdict.SYNCED:
            raise OurFault(f"cannot tell whether fsync works: {reason}")


def judge(timings: SyncTimings) -> tuple[SyncVerdict, str]:
    """The verdict and its reason. The first rule that applies decides."""
    if timings.file_system in ("tmpfs", "ramfs"):
        return SyncVerdict.NO_OP, f"the file system is {timings.file_system}, which lives in memory"
    if {"volatile", "fsync=volatile"}.intersection(timings.options):
        return SyncVerdict.NO_OP, "the file system is mounted volatile"
    if timings.unallocated_after:
        return SyncVerdict.NO_OP, "the data has no place on the disk after fsync"
    if not (timings.write and timings.clean_fsync) or len(timings.fsync) < 2:
        return SyncVerdict.UNCLEAR, "too few samples"
    return _judge_by_time(timings)


def _judge_by_time(timings: SyncTimings) -> tuple[SyncVerdict, str]:
    fsync = percentile(timings.fsync, 50)
    took = f"fsync takes {fsync / 1000:.1f} µs"
    works = fsync >= max(WORK_FROM_NS, WORK_OVER_CLEAN * percentile(timings.clean_fsync, 50))
    cleans = timings.dirty_before and timings.dirty_after is False
    # A journal of data keeps pages dirty although they are safe.
    if timings.dirty_after and "data=journal" not in timings.options:
        return (
            SyncVerdict.UNCLEAR if works else SyncVerdict.NO_OP,
            f"{took} and leaves the pages dirty",
        )
    if works:
        return SyncVerdict.SYNCED, f"{took}, and far less when there is nothing to write"
    if cleans:
        verdict = SyncVerdict.SYNCED if fsync >= WORK_FROM_NS else SyncVerdict.UNCLEAR
        return verdict, f"{took} and writes the dirty pages"
    if fsync >= NO_OP_UNDER_NS:
        return SyncVerdict.UNCLEAR, f"{took}, which shows neither work nor its absence"
    writes_through = {"sync", "dax", "dax=always"}.intersection(timings.options)
    if writes_through or percentile(timings.write, 50) >= WORK_FROM_NS:
        return SyncVerdict.UNCLEAR, f"{took}, but the write itself may have reached the disk"
    return SyncVerdict.NO_OP, f"{took}, too little to reach a disk"


def _measurements(timings: SyncTimings) -> dict[str, Measurement]:
    fio = {percent: timings.fio[percent] for percent in (50, 95, 99) if percent in timings.fio}
    return {
        **percentiles_ms("write", timings.write),
        **percentiles_ms("fsync", timings.fsync),
        **percentiles_ms("dsync", timings.dsync),
        **percentiles_ms("clean_fsync", timings.clean_fsync),
        **{f"fio_fsync_p{percent}_ms": time / 1e6 for percent, time in fio.items()},
        "samples": len(timings.fsync),
        "file_system": timings.file_system and excerpt(timings.file_system, 40),
        "dirty_after_fsync": timings.dirty_after,
        "unallocated_after_fsync": timings.unallocated_after,
    }

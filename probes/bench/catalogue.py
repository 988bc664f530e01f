"""Every workload, by name."""

from probes.bench import build, checkpoints, disk, git_status, lifecycle
from probes.bench.settings import WorkloadName

WORKLOADS = {
    WorkloadName.LIFECYCLE: lifecycle.WORKLOAD,
    WorkloadName.GIT_STATUS: git_status.WORKLOAD,
    WorkloadName.CHECKPOINTS: checkpoints.WORKLOAD,
    WorkloadName.BUILD: build.WORKLOAD,
    WorkloadName.DISK: disk.WORKLOAD,
}

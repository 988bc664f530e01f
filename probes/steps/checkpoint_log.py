"""The acknowledgements of a run of checkpoints, kept here, out of a crash's reach."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from probes.faults import OurFault, VendorFault
from probes.guest import checkpoints
from probes.guest.checkpoints import UNSYNCED, checksum, content
from probes.steps.guest_calls import LONGEST_CALL_SECONDS, Guest, new_folder_name


@dataclass(frozen=True)
class Tally:
    intact: int
    missing: int
    corrupt: int
    unexpected: int
    unsynced_survived: bool

    @property
    def lost(self) -> int:
        return self.missing + self.corrupt


@dataclass
class CheckpointLog:
    folder: str = field(default_factory=new_folder_name)
    commit_ns: list[int] = field(default_factory=list)
    writing_seconds: float = 0.0  # by the sandbox's clock
    last_acknowledged: float = 0.0  # by our monotonic clock, at the earliest

    @property
    def acknowledged(self) -> int:
        return len(self.commit_ns)

    def write(self, guest: Guest, count: int, seconds: float) -> None:
        """Brings the log up to `count`, or as near as a slow disk gets in `seconds`."""
        ends = time.monotonic() + seconds
        while self.acknowledged < count and (left := ends - (sent := time.monotonic())) > 0:
            allowed = min(left, LONGEST_CALL_SECONDS)
            written = guest.call(checkpoints.write, self.folder, self.acknowledged, count, allowed)
            _check_count(len(written.commit_ns), count - self.acknowledged)
            self.commit_ns += written.commit_ns
            self.writing_seconds += written.seconds
            self.last_acknowledged = sent + written.seconds

    def verify(self, guest: Guest) -> Tally:
        """The sandbox only reports checksums; the comparing is done here."""
        found = dict(enumerate(self._read(guest), start=UNSYNCED))
        good = {n for n, seen in found.items() if seen == checksum(content(self.folder, n))}
        del found[UNSYNCED]
        intact, missing = len(good - {UNSYNCED}), list(found.values()).count(None)
        unexpected = guest.call(checkpoints.count_unexpected, self.folder, self.acknowledged)
        return Tally(intact, missing, len(found) - intact - missing, unexpected, UNSYNCED in good)

    def _read(self, guest: Guest) -> Iterator[str | None]:
        number = UNSYNCED
        while number < self.acknowledged:
            allowed = min(guest.deadline.remaining() / 2, LONGEST_CALL_SECONDS)
            if number > UNSYNCED and allowed < 1:
                raise OurFault("no time left to read every checkpoint; raise `timeout`")
            found = guest.call(checkpoints.read, self.folder, number, self.acknowledged, allowed)
            _check_count(len(found), self.acknowledged - number)
            number += len(found)
            yield from found


def _check_count(answered: int, asked: int) -> None:
    if not 0 < answered <= asked:
        raise VendorFault(f"the sandbox answered for {answered} checkpoints of {asked}")

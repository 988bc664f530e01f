"""Starting the process whose life shows that a sandbox's memory has lasted."""

from probes.faults import Killed, OurFault
from probes.guest import keeper
from probes.steps.guest_calls import LONGEST_CALL_SECONDS, Guest


def start_keeper(guest: Guest, name: str, mebibytes: int, seconds: float) -> keeper.Keeper:
    try:
        started = guest.call(keeper.start, name, mebibytes, seconds)
    except Killed:
        if not mebibytes:
            raise
        raise OurFault(f"killed while taking {mebibytes} MiB; lower `memory_mib`") from None
    # Otherwise its absence would later be taken for the vendor's doing.
    if ask_keeper(guest, name, started.port) is None:
        raise OurFault("a background process does not outlive its command here")
    return started


def ask_keeper(guest: Guest, name: str, port: int, dismiss: bool = False) -> keeper.Answer | None:
    seconds = min(guest.deadline.remaining() / 2, LONGEST_CALL_SECONDS)
    return guest.call(keeper.ask, name, port, seconds, dismiss)

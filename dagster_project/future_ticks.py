"""Run before Dagster's daemon starts: by `up`, or by hand after the clock was set back."""

import time
from typing import Any

import dagster as dg


def forget_the_future(instance: dg.DagsterInstance, now: float) -> None:
    """A schedule or sensor waits for the time of its last tick, however far the clock went back.

    Its cursor is kept, and one that was turned off stays off.
    """
    for state in instance.all_instigator_state():
        ids = state.instigator_origin_id, state.selector_id
        for last in instance.get_ticks(*ids, after=now, limit=1):
            instance.purge_ticks(*ids, before=last.timestamp + 1)  # Dagster cannot purge only those
        if data := state.instigator_data:
            times = {name: at for name, at in data._asdict().items() if name.endswith("timestamp")}
            future: dict[str, Any] = {name: now for name, at in times.items() if (at or 0) > now}
            if future:
                instance.update_instigator_state(state.with_data(data._replace(**future)))


def main() -> None:
    with dg.DagsterInstance.get() as instance:
        forget_the_future(instance, time.time())


if __name__ == "__main__":
    main()

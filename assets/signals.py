"""Hearing that a run is to stop, whatever Dagster or the main thread is doing."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_signal(act: Callable[[], object]) -> Iterator[None]:
    """Dagster swaps its handlers at each event, and none runs while a query hangs.

    Python writes each signal's number to its wake-up pipe all the same.
    """
    if not _is_main_thread():
        yield
        return
    hears, says = os.pipe()
    os.set_blocking(says, False)
    earlier = signal.set_wakeup_fd(says)

    def listen() -> None:
        while numbers := os.read(hears, 64):
            if signal.SIGINT in numbers or signal.SIGTERM in numbers:
                act()
        os.close(hears)

    threading.Thread(target=listen, name="signals", daemon=True).start()
    try:
        yield
    finally:
        if _is_main_thread():  # or else the garbage collector has left, and the work goes on
            signal.set_wakeup_fd(earlier)
            os.close(says)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()

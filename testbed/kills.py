"""Commands that are killed with SIGKILL on either side of each commit to the ledger."""

import multiprocessing
import os
import signal
import sys
import traceback
from contextlib import contextmanager
from types import SimpleNamespace

from vendorwatch.cli.main import main
from vendorwatch.config.model import Config
from vendorwatch.ledger.database import Ledger
from vendorwatch.util import instants
from vendorwatch.util.hashing import digest

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        __name__,
        "vendorwatch.alerts.slack",
        "vendorwatch.claims.actions",
        "vendorwatch.claims.channels.mail_replies",
        "vendorwatch.claims.letter.pdf",
        "vendorwatch.evidence.suites",
    ]
)
Config.model_rebuild()  # or each of the forks would build its validators


def run_with_kills(project, time, command):
    """Reruns a command until it reaches no commit at which it has not died yet.

    `command` gives the arguments of each try, as a person would choose them after a crash, or
    None once there is nothing left to do. Returns the number of kills.
    """
    project.save()
    places = project.folder / "kills" / digest(time)
    places.mkdir(parents=True)
    for kills in range(100):
        now = instants.from_iso(time) + kills * 10 * instants.SECOND
        project.set_clock(instants.iso(now))
        if (arguments := command()) is None:
            return kills
        process = _processes.Process(target=_run, args=[dict(os.environ), now, places, arguments])
        process.start()
        process.join()
        if process.exitcode == 0:
            return kills
        assert process.exitcode in (1, -signal.SIGKILL), (arguments, process.exitcode)
    raise AssertionError(f"{arguments} never finished")


def _run(environment, now, places, arguments):
    os.environ.update(environment)
    instants.time = SimpleNamespace(time_ns=lambda: now * 1_000_000)
    transaction = Ledger.transaction

    def die_once(side):
        callers = [(each.name, each.lineno) for each in traceback.extract_stack()]
        if not (mark := places / digest([side, callers[-7:]])).exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def dying(ledger, *options):
        with transaction(ledger, *options) as connection:
            yield connection
            die_once("before")
        die_once("after")

    Ledger.transaction = dying
    try:
        main(list(map(str, arguments)))
    except Exception:
        traceback.print_exc()
        sys.exit(3)

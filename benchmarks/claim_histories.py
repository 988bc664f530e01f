"""Does a history break a promise about claims? python -m benchmarks.claim_histories [N [FIRST]]"""

import contextlib
import io
import logging
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from testbed.histories import run_history
from testbed.mail import MailServer

BATCH = 50


def run_batch(seeds):
    logging.disable()  # with no Slack, every alert is logged
    totals, broken = Counter(histories=len(seeds)), []
    with MailServer() as mail, contextlib.redirect_stderr(io.StringIO()):
        for seed in seeds:
            try:
                totals += run_history(seed, mail)
            except AssertionError as failure:
                broken.append(str(failure))
    return totals, broken


def main(histories=10_000, first=0):
    seeds, totals, broken = range(first, first + histories), Counter(), 0
    batches = (seeds[start : start + BATCH] for start in range(0, histories, BATCH))
    with ProcessPoolExecutor() as pool:
        for counts, failures in pool.map(run_batch, batches):
            totals, broken = totals + counts, broken + len(failures)
            print(
                *failures,
                f"{totals['histories']:,} histories, {broken} broken",
                sep="\n",
                flush=True,
            )
    for name, count in sorted(totals.items()):
        print(f"{name}: {count:,}")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

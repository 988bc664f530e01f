import subprocess
import sys

# As a watch does with each batch of observations, which it keeps until they are stored.
CHURN = """
import gc
from vendorwatch.watch.process_limits import make_headroom
make_headroom()
gc.collect()
searches = []
gc.callbacks.append(lambda phase, info: searches.append(info))
for _ in range(100):
    batch = [[] for _ in range(2000)]
    del batch
print(len(searches))
"""


def test_batches_that_come_and_go_bring_about_no_search_for_garbage():
    def searches(program):
        return int(subprocess.check_output([sys.executable, "-c", program]))

    assert searches(CHURN) == 0
    assert searches(CHURN.replace("make_headroom()", "")) > 100

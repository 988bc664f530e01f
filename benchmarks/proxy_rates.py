"""Are known failure rates recovered? python -m benchmarks.proxy_rates [SAMPLES]"""

import sys
import tempfile
from pathlib import Path

from testbed.proxies import PROXIES
from testbed.scenarios import TRUE_FAILURE_PERCENT, flaky_proxy_rates, holds_the_truth


def main(samples=1000):
    missed = False
    for proxy in PROXIES:
        with tempfile.TemporaryDirectory() as folder:
            rates = flaky_proxy_rates(Path(folder), proxy, samples)
        for each in rates["tunnels"]:
            print(
                f"{proxy}, true {TRUE_FAILURE_PERCENT[each['series']]}%:"
                f" {each['failed']} of {each['attempts']} failed, {each['unknown']} unknown;"
                f" {each['failure_percent_low']} to {each['failure_percent_high']}%"
            )
        [pair] = rates["comparisons"]
        print(f"{proxy}: told apart: {pair['told_apart']}, p = {pair['p_value']:.1g}", flush=True)
        missed |= not (pair["told_apart"] and all(map(holds_the_truth, rates["tunnels"])))
    return missed


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

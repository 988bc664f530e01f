"""Does the engine agree with the naive one? python -m benchmarks.engine_agreement [CASES]"""

import sys

from testbed.engine_cases import compare


def main(cases=100_000):
    differing = []
    for seed in range(cases):
        try:
            compare(seed)
        except AssertionError:
            differing.append(seed)
        if (seed + 1) % 10_000 == 0 or seed + 1 == cases:
            print(f"{seed + 1:,} cases, {len(differing)} differ {differing[:10] or ''}", flush=True)
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

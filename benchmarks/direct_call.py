"""Times a direct call of a small operator from Python, and watches memory over many.

.venv/bin/python benchmarks/direct_call.py [--calls N]
"""

import argparse
from functools import partial

import numpy as np
from timing import best_seconds, machine, open_add, peak_megabytes

BATCH = 1000


def call_many(add, calls, x, out):
    for _ in range(calls):
        result = add(x, x, out=out)
    np.testing.assert_array_equal(result, x + x)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    print(machine())
    add = open_add()
    x = np.arange(64, dtype=np.float32)
    print(f"\n| add of {x.size} float32 | Microseconds a call | Peak memory gained in {options.calls:,} calls, MB |")
    print("|---|--:|--:|")
    for check in (False, True):
        for output, out in (("new output", None), ("out=", np.empty_like(x))):
            run = partial(call_many, add.using(check=check), x=x, out=out)
            (seconds,) = best_seconds({output: partial(run, BATCH)}, 20).values()
            peak_megabytes()
            before = peak_megabytes()
            run(options.calls)
            print(f"| check={check}, {output} | {seconds / BATCH * 1e6:.1f} | {peak_megabytes() - before:.1f} |")


if __name__ == "__main__":
    main()

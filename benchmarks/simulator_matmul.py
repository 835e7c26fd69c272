"""Times matrix products on one thread: 128 x 128 x 128 in the basic API and PTO, and many through the Matmul API.

OPENBLAS_NUM_THREADS=1 .venv/bin/python benchmarks/simulator_matmul.py [--products N] [--rounds N]
"""

import argparse
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from timing import BUILD, REPOSITORY, best_seconds, machine

from opkiln.building import build_kernels
from opkiln.runtime import KernelLibrary
from opkiln.soc import resolve

SOURCES = REPOSITORY / "benchmarks" / "simulator"
APIS = {"Basic API": "matmul.cpp", "PTO": "pto_matmul.cpp"}
DTYPES = ("float32", "float16")
SIDE = 128


class Case(NamedTuple):
    m: int
    n: int
    k: int
    dtype: str = "float16"
    batch: int = 1
    bias: bool = False
    transposed_a: bool = False
    transposed_b: bool = False

    def __str__(self):
        options = [name.replace("_", " ") for name in self._fields[5:] if getattr(self, name)]
        return ", ".join(
            [f"{self.batch} of " * (self.batch > 1) + f"{self.m} x {self.n} x {self.k}", self.dtype, *options]
        )


CASES = [
    Case(16, 16, 16),
    Case(128, 128, 128),
    Case(1, 4096, 4096),
    Case(1, 4096, 4096, transposed_b=True),
    Case(4096, 16, 4096),
    Case(2048, 2048, 16),
    Case(1000, 1000, 1000),
    Case(1000, 1000, 1000, "float32"),
    Case(1000, 1000, 1000, "int8"),
    Case(1000, 1000, 1000, bias=True),
    Case(1000, 1000, 1000, transposed_a=True, transposed_b=True),
    Case(32, 32, 32, batch=64),
]


def print_matmul_api(soc, rounds):
    names = sorted({f"matmul_{case.dtype}" for case in CASES})
    kernels = KernelLibrary(build_kernels(SOURCES / "matmul_api.cpp", names, soc, BUILD), soc)
    print("\n| Matmul API, M x N x K | ms with its launch | GFLOP/s | With checks | NumPy's, in float32 |")
    print("|---|--:|--:|--:|--:|")
    rng = np.random.default_rng(0)
    for case in CASES:
        sums = np.int32 if case.dtype == "int8" else np.float32
        a, b = (rng.integers(-3, 4, (case.batch, *shape), np.int8) for shape in ((case.m, case.k), (case.k, case.n)))
        bias, c = np.full(case.n, case.bias, sums), np.zeros((case.batch, case.m, case.n), sums)
        stored = [
            np.ascontiguousarray(matrix.swapaxes(1, 2) if turned else matrix, case.dtype)
            for matrix, turned in ((a, case.transposed_a), (b, case.transposed_b))
        ]
        job = np.array([case.batch, *case[:3], *case[5:]], np.int32)
        launch = partial(kernels.launch, f"matmul_{case.dtype}", *stored, bias, c, job, threads=1)
        calls = {check: partial(launch, check=check) for check in (False, True)}
        calls["peer"] = partial(np.matmul, a.astype(np.float32), b.astype(np.float32))
        seconds = best_seconds(calls, rounds)
        np.testing.assert_array_equal(c, calls["peer"]() + bias)
        rates = " | ".join(f"{2 * c.size * case.k / each / 1e9:.1f}" for each in seconds.values())
        print(f"| {case} | {seconds[False] * 1e3:.3f} | {rates} |")


def print_one_tile(soc, options):
    names = [f"matmul_{dtype}" for dtype in DTYPES]
    libraries = {
        api: KernelLibrary(build_kernels(SOURCES / file, names, soc, BUILD), soc) for api, file in APIS.items()
    }
    counts = (options.products, 1)
    calls = {}
    for check, (api, kernels) in product((False, True), libraries.items()):
        for dtype in DTYPES:
            a, b = np.random.default_rng(0).standard_normal((2, SIDE, SIDE)).astype(dtype)
            for count in counts:
                c = np.zeros((SIDE, SIDE), np.float32)
                launch = partial(kernels.launch, f"matmul_{dtype}", a, b, c, np.array([count]), threads=1, check=check)
                launch()
                np.testing.assert_allclose(c, a.astype(np.float64) @ b.astype(np.float64), atol=1e-4)
                calls[f"{api}, {dtype}, checks {'on' if check else 'off'}", count] = launch

    seconds = best_seconds(calls, options.rounds)
    print("\n| GFLOP/s | On chip | One product, with its launch, loads and store |\n|---|--:|--:|")
    for name in dict.fromkeys(name for name, _ in calls):
        on_chip, whole = (2 * SIDE**3 * count / seconds[name, count] / 1e9 for count in counts)
        print(f"| {name} | {on_chip:.0f} | {whole:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=32, help="in one launch, for the on-chip figure")
    parser.add_argument("--rounds", type=int, default=100, help="the Matmul API gets a twentieth of them")
    options = parser.parse_args()
    print(machine())
    soc = resolve("ascend950")
    print_one_tile(soc, options)
    print_matmul_api(soc, max(options.rounds // 20, 1))


if __name__ == "__main__":
    main()

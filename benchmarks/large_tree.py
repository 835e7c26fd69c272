"""Times one operator's GoogleTest suites in a generated tree of 500, without ccache. Run it on a quiet machine.

python benchmarks/large_tree.py [--repeats N] [--many N...]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from timing import machine

from opkiln.discovery import discover

SEED = Path(__file__).with_name("tree")
OPERATORS = 500
SOC = "ascend910b"
LOAD = "import opkiln, pathlib, sys; opkiln.load(*pathlib.Path(sys.argv[1]).glob('*.whl')).op000"


def generate(root):
    """Copies of one operator. The last one is broken, which must not matter."""
    shutil.copytree(SEED, root)
    first = root / "math" / "op000"
    files = {str(file.relative_to(first)): file.read_text() for file in first.rglob("*") if file.is_file()}
    for index in range(1, OPERATORS):
        for name, text in files.items():
            path = root / f"category{index % 5}" / f"op{index:03}" / name.replace("op000", f"op{index:03}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("broken(" if index == OPERATORS - 1 else text.replace("p000", f"p{index:03}"))


def timed(call):
    """Wall seconds, and CPU seconds with those of child processes."""
    started, before = time.perf_counter(), sum(os.times()[:4])
    call()
    return time.perf_counter() - started, sum(os.times()[:4]) - before


def time_many(root, scratch, counts):
    headings = ["`--ophost`, s", "Again", "`--pkg`", "Again", "`opkiln.load`, first", "Again", "`-u`", "Again"]
    print(f"{machine()}\n\n| Operators | {' | '.join(headings)} |\n|--:|{'--:|' * len(headings)}")
    for count in counts:
        out = scratch / str(count)
        run = partial(subprocess.run, cwd=root, env=os.environ | {"OPKILN_CACHE_DIR": str(out)}, check=True)
        build = [sys.executable, "-m", "opkiln", f"--soc={SOC}", "--ccache=off", "--build-dir", out / "build"]
        build += ["--ops", ",".join(f"op{index:03}" for index in range(count))]
        load = [sys.executable, "-c", LOAD, out]
        commands = ([*build, "--ophost"], [*build, "--pkg", "--dist-dir", out], load, [*build, "-u"])
        calls = [partial(run, command, capture_output=True) for command in commands for _ in range(2)]
        print(f"| {count} | {' | '.join(f'{timed(call)[0]:.2f}' for call in calls)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--many", type=int, nargs="+", help="instead, build, load and test so many at once, up to 499")
    options = parser.parse_args()
    repeats = range(options.repeats)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "tree")
        generate(root)

        if options.many:
            time_many(root, Path(scratch), options.many)
            return

        def verdict(index, build):
            command = [sys.executable, "-m", "opkiln", "-u", f"--soc={SOC}", f"--ops=op{index:03}", "--ccache=off"]
            command += ["--build-dir", Path(scratch, f"build{build}")]
            return timed(lambda: subprocess.run(command, cwd=root, check=True, capture_output=True))

        rows = {
            "Discovery, warm": [timed(lambda: discover(root).select(["op250"], SOC, suites=True)) for _ in repeats],
            "First operator, empty build folder": [verdict(0, build) for build in repeats],
            "Any other operator, never built": [verdict(1 + index, 0) for index in repeats],
            "The same again, nothing changed": [verdict(1, 0) for _ in repeats],
        }
    print(f"{machine()}\n\n| Infer-shape, tiling and kernel suites | Median, s | CPU, s |\n|---|--:|--:|")
    for name, times in rows.items():
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"| {name} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()

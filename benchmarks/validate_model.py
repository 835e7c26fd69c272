"""Times the round trip of a model's weights through the HANS wheel on the simulator, with optional checks off.

python benchmarks/validate_model.py [MODEL]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGET_SECONDS = 30
BUILD = Path(__file__).resolve().parents[1] / "build.py"


def validate(model: str, report_dir: str) -> float:
    options = ["--soc=ascend950", "--ops=hans_encode,hans_decode", "--no-check", f"--report={report_dir}"]
    started = time.perf_counter()
    if status := subprocess.call([sys.executable, BUILD, "validate", *options, f"--input={model}"], cwd=BUILD.parent):
        sys.exit(status)
    return time.perf_counter() - started


def main() -> None:
    model = sys.argv[1] if sys.argv[1:] else MODEL
    model = str(Path(model).absolute()) if Path(model).exists() else model
    with tempfile.TemporaryDirectory() as report_dir:
        print("Untimed run, which builds and downloads what is missing:", flush=True)
        validate(model, report_dir)
        print("\nTimed run:", flush=True)
        seconds = validate(model, report_dir)
        report = json.loads(Path(report_dir, "validation.json").read_bytes())
    counts = report["counts"]
    megabytes = sum(case["compared_bytes"] for case in report["cases"]) / 1e6
    print(f"\n{counts['passed']} round trips identical ({megabytes:.1f} MB), {counts['ineligible']} tensors ineligible")
    print(f"{seconds:.1f} s for the whole command on {len(os.sched_getaffinity(0))} CPUs", end="")
    print(f" (target on 2 CPUs: {TARGET_SECONDS} s)" if model == MODEL else "")
    print(f"{sum(case['seconds'] for case in report['cases']):.1f} s of it in the cases")


if __name__ == "__main__":
    main()

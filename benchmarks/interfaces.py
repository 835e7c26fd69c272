"""Times the same calls through every interface, and watches memory over many. Nothing runs on a device.

.venv/bin/python benchmarks/interfaces.py [--rounds N]
"""

import argparse
import os
import subprocess
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np
from timing import BUILD, REPOSITORY, aligned, best_seconds, machine, peak_megabytes

import opkiln
from opkiln.building import Builder, BuildFolder, Program, build_operators
from opkiln.runtime import open_operators
from opkiln.soc import resolve

OPS = REPOSITORY / "ops"
SOC = resolve("ascend950")
# Elements, and the calls that are timed together.
ADDS = {64: 500, 1 << 20: 4, 10 << 20: 1}
ENCODES = {1 << 15: 20, 1 << 20: 1, 10 << 20: 1}
MANY_CALLS = 100_000


class Work(NamedTuple):
    name: str
    inputs: tuple
    attrs: dict
    calls: int

    @property
    def title(self):
        return f"{self.name}, {self.inputs[0].size:,}"

    def outputs(self, ops):
        """Zeros for those that are not in place."""
        specs = ops[self.name].tiling(*self.inputs, **self.attrs).outputs
        return tuple(aligned(np.zeros(spec.shape, spec.dtype)) for spec in specs[self.name == "hans_encode" :])

    def verify(self, ops, outputs):
        if self.name == "add":
            np.testing.assert_array_equal(outputs[0], self.inputs[0] + self.inputs[1])
        else:
            restored = ops.using(platform="cpu").hans_decode(*outputs[-3:], self.inputs[1])
            assert restored.tobytes() == self.inputs[0].tobytes()


def workloads():
    normal = np.random.default_rng(0).standard_normal(max(ADDS), np.float32)
    for size, calls in ADDS.items():
        yield Work("add", (aligned(normal[:size]), aligned(normal[-size:])), {}, calls)
    for size, calls in ENCODES.items():
        values = aligned(normal[:size].astype(ml_dtypes.bfloat16))
        yield Work("hans_encode", (values, np.zeros(256, np.int32)), {"statistic": True}, calls)


def repeat(call, count):
    for _ in range(count):
        result = call()
    return result if isinstance(result, tuple) else (result,)


# Each of these gives a function that makes `work.calls` calls, and returns the outputs of the last.


def direct(ops, work, platform="sim", allocating=False):
    op, out = ops.using(platform=platform)[work.name], None if allocating else work.outputs(ops)
    return partial(repeat, partial(op, *work.inputs, out=out, **work.attrs), work.calls)


def submitted(ops, work, kind=opkiln.Graph):
    out = work.outputs(ops)

    def run():
        with kind() as graph:
            return repeat(partial(graph.submit, ops[work.name], *work.inputs, out=out, **work.attrs), work.calls)

    return run


def replayed(ops, work):
    recording = opkiln.Recording()
    outputs = submitted(ops, work, lambda: recording)()
    return lambda: recording.run() or outputs


def through_torch(ops, work):
    import torch

    from opkiln.torch import register

    op = getattr(register(ops, "timed"), work.name)
    inputs = [torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name)) for x in work.inputs]
    call = partial(op, *inputs, **work.attrs)
    dtype = work.inputs[0].dtype
    return lambda: [output.view(torch.int16).numpy().view(dtype) for output in repeat(call, work.calls)]


def in_python(prepare, ops, work, rounds):
    run = prepare(ops, work)
    work.verify(ops, run())
    return best_seconds({"": run}, rounds)[""] / work.calls


def in_program(program, way, ops, work, rounds):
    tiling, outputs = ops[work.name].tiling(*work.inputs, **work.attrs), work.outputs(ops)
    contents = [tiling.data, *(tensor.tobytes() for tensor in (*work.inputs, *outputs))]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, str(index)) for index in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        numbers = map(str, (work.calls, 2 * rounds, tiling.blocks, tiling.workspace_bytes))
        seconds = float(subprocess.check_output([program, way, work.name, *numbers, *files]))
        results = [np.fromfile(file, work.inputs[0].dtype) for file in files[-len(outputs) :]]
    work.verify(ops, results)
    return seconds


def build_program(built, check):
    source = REPOSITORY / "benchmarks" / "program" / "calls.asc"
    # The flag gives each of the two a folder of its own.
    program = Program([source], [OPS], [f"-DCHECK={check:d}"], check=check, operators=built)
    with BuildFolder(BUILD) as folder:
        return Builder(folder, SOC).build_program(program)[0]


def interfaces(program):
    ways = {
        'Python, `"sim"`': direct,
        "The same into new outputs": partial(direct, allocating=True),
        'Python, `"cpu"`': partial(direct, platform="cpu"),
        'Python, `"npu"` on the simulator\'s ACL': partial(direct, platform="npu"),
        "A task of a graph": submitted,
        "A replayed task": replayed,
    }
    if find_spec("torch"):
        ways["`torch.ops`, into new outputs"] = through_torch
    return {name: partial(in_python, prepare) for name, prepare in ways.items()} | {
        "aclnn, synchronised": partial(in_program, program, "aclnn"),
        "`<<<>>>`, synchronised": partial(in_program, program, "launch"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    os.environ["OPKILN_ACL"] = "simulator"
    built = build_operators(SOC, ["add", "hans_encode", "hans_decode"], ops_root=OPS, build_dir=BUILD).require_success()
    programs = {check: build_program(built, check) for check in (True, False)}
    works = list(workloads())
    print(machine())
    for check, program in programs.items():
        ops = open_operators(built, SOC, check=check)
        print(f"\n| µs a call, check={check} | {' | '.join(work.title for work in works)} |")
        print("|---|" + "--:|" * len(works))
        for name, measure in interfaces(program).items():
            cells = [measure(ops, work, rounds) * 1e6 for work in works]
            print(f"| {name} | {' | '.join(f'{cell:,.{int(cell < 100)}f}' for cell in cells)} |", flush=True)

    run = direct(open_operators(built, SOC), works[0]._replace(calls=MANY_CALLS), allocating=True)
    peak_megabytes()
    before = peak_megabytes()
    run()
    print(f"\nPeak memory gained in {MANY_CALLS:,} small direct calls: {peak_megabytes() - before:.1f} MB")


if __name__ == "__main__":
    main()

"""What the operators' own tests leave out because it takes long: large tensors, every core count, and fuzzing."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import hans_model as model
import numpy as np
import pytest
from fuzzing import build_fuzzer, write_streams
from hans_inputs import DTYPES
from hans_mirror import Mirrored
from hans_model import CORE_ELEMENTS, GROUP, HEADER_BYTES, MAX_CORES
from hans_scenarios import FILLER, PLACEMENTS, Scenario, assert_same_bytes
from toolbox import CXX

from opkiln.building import BuildFolder, Instruments
from opkiln.building.cpu_kernel import CpuKernelPlanner
from opkiln.building.toolchain import Toolchain
from opkiln.runtime import SIMD_LEVELS, open_operators
from opkiln.soc import resolve

SOC = resolve("ascend950")
STREAMING_BYTES = 8 << 20  # from here on, results are written past the caches


@pytest.fixture(scope="module")
def built(build_ops):
    return build_ops(["hans_encode", "hans_decode"])


@pytest.fixture(scope="module")
def simulated(built):
    return open_operators(built, SOC, check=False)


@pytest.fixture(scope="module")
def host(simulated):
    return simulated.using(platform="cpu")


def round_trip(ops, x, outputs, restored, reshuff=False):
    pdf = np.zeros(256, np.int32)
    ops["hans_encode"](x, pdf, out=(pdf, *outputs), statistic=True, reshuff=reshuff)
    ops["hans_decode"](*outputs, pdf, out=restored, reshuff=reshuff)
    return pdf


def test_every_core_count_gives_the_simulators_bytes(simulated):
    values = Scenario(n=(MAX_CORES + 1) * CORE_ELEMENTS).values
    for cores in range(1, MAX_CORES + 1):
        scenario = Scenario(n=cores * (CORE_ELEMENTS + GROUP) - GROUP, aiv_cores=cores).placed(PLACEMENTS[cores % 4])
        mirrored = {name: Mirrored(simulated[name].using(aiv_cores=cores, threads=1 + cores % 3)) for name in simulated}
        x = values[: scenario.n]
        outputs = scenario.typed(np.zeros(scenario.n, np.uint8), *scenario.containers())
        restored = np.zeros_like(x)
        round_trip(mirrored, x, outputs, restored, scenario.reshuff)
        assert outputs[1].view(np.uint8)[4] == cores
        assert_same_bytes(f"the output of {cores} cores", restored, x)


@pytest.mark.parametrize("dtype", ["bf16", "fp32"])
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_streamed_results_at_any_alignment_stay_inside_their_buffers(host, dtype, placement):
    scenario = Scenario(dtype, STREAMING_BYTES // DTYPES[dtype].itemsize + 5 * GROUP, 3, "steps").placed(placement)
    if placement == "mixed":
        scenario = replace(scenario, fixed_bytes=HEADER_BYTES + 1_000_004)
    stream = scenario.encode(model.DIALECT_950)
    expected = stream.mantissa, *scenario.containers(stream), scenario.values.view(np.uint8)
    for skew, level in enumerate(SIMD_LEVELS):
        rooms = [np.full(wanted.size + 256, FILLER, np.uint8) for wanted in expected]
        starts = [64 + 4 * (5 * skew + index) for index in range(len(rooms))]
        views = [room[start:][: wanted.size] for room, start, wanted in zip(rooms, starts, expected, strict=True)]
        *outputs, restored = scenario.typed(*views)
        pdf = round_trip(
            host.using(simd=level, aiv_cores=3, threads=2), scenario.values, outputs, restored, scenario.reshuff
        )
        assert_same_bytes("pdf", pdf, stream.pdf)
        for view, room, wanted in zip(views, rooms, expected, strict=True):
            assert_same_bytes(level, view, wanted)
            view[:] = FILLER
            assert (room == FILLER).all()


@pytest.mark.parametrize("dtype", ["bf16", "fp32"])
def test_counts_are_exact_however_the_symbols_shift(host, dtype):
    rng = np.random.default_rng(1)
    parts = [np.full(600_000, 0x3F)]  # long enough to fill every counter to its limit
    for rows in (1, 32, 3, 9, 17, 8, 16, 2):
        chosen = 8 * rng.choice(32, rows, replace=False)
        count = int(rng.integers(100_000, 400_000))
        usual = rng.choice(chosen, count) + rng.integers(8, size=count)
        parts.append(np.where(rng.random(count) < 0.002, rng.integers(256, size=count), usual))
    symbols = np.concatenate(parts)
    symbols = symbols[: symbols.size - symbols.size % GROUP]
    width = DTYPES[dtype].itemsize
    x = (symbols << 8 * (width - 1)).astype(f"u{width}").view(DTYPES[dtype])
    for level in SIMD_LEVELS:
        pdf, *_ = host.hans_encode.using(simd=level, aiv_cores=1)(x, np.zeros(256, np.int32), statistic=True)
        np.testing.assert_array_equal(pdf, np.bincount(symbols, minlength=256))


def test_a_call_takes_no_memory_that_grows_with_the_tensor(host):
    def kibibytes(name):
        return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    scenario = Scenario(n=32 << 20).placed("mixed")
    x = np.resize(Scenario().values, scenario.n)
    outputs = scenario.typed(np.ones(scenario.n, np.uint8), *scenario.containers())
    restored = np.ones_like(x)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    before = kibibytes("VmRSS")
    round_trip(host, x, outputs, restored)
    assert kibibytes("VmHWM") - before < 4096
    assert_same_bytes("output", restored, x)


def test_the_host_kernels_include_no_file_of_the_device_kernels(built, repository, build_dir):
    with BuildFolder(build_dir):
        planner = CpuKernelPlanner(Toolchain(build_dir), SOC, build_dir, Instruments())
        for op in built:
            plan = planner.plan(op.definition, op.folder, repository / "ops", op.kernel_library.parent)["baseline"]
            assert {file.resolve().parent.name for file in plan.sources} == {"op_kernel_cpu", "hans_common"}
            assert not any(b"kernel_operator.h" in text for text in plan.sources.values())


def test_damaged_streams_under_the_sanitizers(tmp_path):
    fuzzer = build_fuzzer(CXX, tmp_path)
    done = subprocess.run([fuzzer, "300", *write_streams(tmp_path)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    outputs, errors = map(int, done.stdout.split())
    assert min(outputs, errors) > 1000

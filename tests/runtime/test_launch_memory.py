"""What a kernel is given, seen through recorder.cpp."""

import json

import ml_dtypes
import numpy as np
import pytest

from opkiln import ArgumentError, PackageError, TensorSpec, TilingError
from opkiln.runtime import KernelLibrary

WRITABLE, UNDEFINED, RESULT, WHOLE = 1, 2, 4, 8
POISON = "fb"


@pytest.fixture
def x():
    return np.arange(4, dtype=np.float32)


@pytest.fixture
def counts():
    return np.full(4, 9, np.uint8)


def column(launch, key):
    return {name: buffer[key] for name, buffer in launch["buffers"].items()}


def test_new_outputs(ops, last_launch, x, counts):
    results = ops.tally(x, counts, update=True)
    launch = last_launch()
    assert results[0] is counts
    assert column(launch, "flags") == {
        "x": 0,
        "counts": WRITABLE | RESULT,
        "whole": WRITABLE | RESULT | UNDEFINED | WHOLE,
        "packed": WRITABLE | RESULT | UNDEFINED,
        "filled": WRITABLE | RESULT,
        "workspace": WRITABLE | UNDEFINED,
        "tiling": 0,
    }
    assert launch["arguments"][:6] == [array.ctypes.data for array in (x, counts, *results)]
    heads = column(launch, "head")
    assert (heads["counts"], heads["whole"], heads["packed"]) == ("09" * 4, POISON * 16, POISON * 32)


def test_supplied_outputs_are_left_as_they_are(ops, last_launch, x, counts):
    whole, packed = np.zeros(4, np.float32), np.full(5, 3, np.uint8)
    for out in ((whole, packed, None), (counts, whole, packed, None), [None, whole, packed, None]):
        packed[0] = 3
        results = ops.tally(x, counts, out=out)
        buffers = last_launch()["buffers"]
        assert list(map(id, results[:3])) == [id(counts), id(whole), id(packed)]
        assert (buffers["packed"]["head"], buffers["packed"]["flags"]) == ("03" * 5, WRITABLE | RESULT)
        assert buffers["whole"]["flags"] == WRITABLE | RESULT | WHOLE


def test_an_in_place_input_is_writable_only_when_the_rules_say(ops, last_launch, refusal, x, counts):
    counts.flags.writeable = False
    ops.tally(x, counts)
    assert last_launch()["buffers"]["counts"]["flags"] == 0
    found = refusal(ArgumentError, ops.tally, x, counts, update=True)
    assert found == "tally: 'counts' is written by this call, but it is read-only"


def test_strided_outputs_keep_what_the_kernel_does_not_write(ops, x):
    counts, packed = np.full(6, 9, np.uint8), np.full(6, 3, np.uint8)
    ops.tally(x, counts[::-2], out=(None, packed[1::2], None), update=True)
    assert (counts.tolist(), packed.tolist()) == ([9, 9, 9, 9, 9, 1], [3, 1, 3, 3, 3, 3])


@pytest.mark.parametrize("elements", [16, 100_000])
def test_containers_hold_no_stale_bytes_without_checks(ops, counts, elements):
    x = np.zeros(elements, np.float32)
    for _ in range(3):
        packed = ops.tally.using(check=False)(x, counts)[2]
        assert not packed[1:].any()
        packed[:] = 0xEE
        del packed


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_initial_value(ops, counts, dtype):
    expected = -128 if dtype is np.int8 else dtype(np.float32(-300.7))
    for out in (None, (None, None, np.zeros(4, dtype))):
        filled = ops.tally(np.zeros(4, dtype), counts, out=out)[3]
        assert filled.dtype == dtype
        assert list(filled[1:]) == [expected] * 3


def test_the_workspace_is_pooled_and_poisoned_anew(ops, last_launch, x):
    seen = []
    for _ in range(2):
        ops.probe(x, count=1)
        seen.append(last_launch()["buffers"]["workspace"])
    assert seen[0] == seen[1]
    assert seen[1]["bytes"] == ops.soc.system_workspace_bytes + 64
    assert seen[1]["head"] == seen[1]["tail"] == POISON * 128


@pytest.mark.parametrize(("check", "whole_share"), [(True, True), (True, False), (False, True), (False, False)])
def test_what_a_kernel_leaves_in_the_systems_share_is_poisoned_anew(ops, last_launch, x, check, whole_share):
    for probe, extra in [
        (ops.probe, 64),
        (ops.probe.using(check=check), 0 if whole_share else 1 - ops.soc.system_workspace_bytes),
        (ops.probe, 64),
    ]:
        probe(x, count=1, workspace=extra)
        workspace = last_launch()["buffers"]["workspace"]
    assert workspace["head"] == workspace["tail"] == POISON * 128


def test_tiling_data_holds_nothing_of_an_earlier_call(ops, refusal, x):
    assert ops.probe.tiling(x, count=1).fields["elements"] == 4
    assert ops.top_up.tiling([x]).data == bytes(8)
    refusal(TilingError, ops.probe.tiling, x, count=1, name="null")
    assert ops.top_up.tiling([x]).data == bytes(8)


def test_a_workspace_beyond_the_soc(ops, refusal, x):
    assert refusal(TilingError, ops.probe, x, count=1, workspace=2**60) == (
        f"tiling asks for a workspace of {2**60 + ops.soc.system_workspace_bytes} bytes, "
        f"but the SoC has {ops.soc.memory_bytes}"
    )


def test_options_and_tiling_reach_the_launch(ops, last_launch):
    x = np.zeros(4, ml_dtypes.bfloat16)
    probe = ops.using(platform="cpu", aiv_cores=3, threads=5, check=False).probe
    probe(x, count=1, widen=True)
    launch = last_launch()
    assert [launch[key] for key in ("entry", "blocks", "key", "threads", "flags")] == [2, 3, 7, 5, 0]
    assert launch["buffers"]["tiling"]["head"] == probe.tiling(x, count=1, widen=True).data.hex()


def test_optional_and_dynamic_parameters(ops, last_launch, x):
    extras = [np.zeros((2, 3), np.float32), np.zeros(5, np.float32)]
    y, copies, spare = ops.probe(x, None, extras, count=1)
    launch = last_launch()
    at = column(launch, "address")
    assert (y.shape, [copy.shape for copy in copies], spare) == ((4,), [(4,), (4,)], None)
    assert launch["arguments"] == [at["x"], 0, at["extras"], 0, at["y"], at["copies"], 0, at["workspace"], at["tiling"]]
    words = np.frombuffer(bytes.fromhex(launch["buffers"]["extras"]["head"]), np.uint64).tolist()
    assert words == [56, 2 << 32 | 2, 2, 3, 1 << 32 | 2, 1, 5, at["extras[0]"], at["extras[1]"]]

    given = np.zeros(4, np.float32), np.zeros(1, np.float32)
    _, copies, spare = ops.probe(x, out=(None, [None, given[0]], given[1]), count=1)
    assert (copies[0].shape, id(copies[1]), id(spare)) == ((4,), id(given[0]), id(given[1]))


def test_wrong_tensors(ops, refusal, x, counts):
    def refused(*inputs, **keywords):
        return refusal(ArgumentError, ops.tally, *inputs, **keywords).removeprefix("tally: ")

    assert refused(x) == "input 'counts' is required"
    assert refused(x, counts, x) == "3 inputs were given, but it takes 2 (x, counts); attributes and out= are keywords"
    assert refused([1.0], counts) == "input 'x' is of type list, but it must be a NumPy array or have __dlpack__"
    assert refused(x.astype(">f4"), counts) == "input 'x' is big-endian, but it must be little-endian"
    assert refused(x.astype(object), counts) == "input 'x' has dtype object, which no operator can take"
    assert refused(x.reshape([4] + [1] * 8), counts) == "input 'x' has 9 dimensions; the limit is 8"
    assert refused(TensorSpec(4, "float32"), counts) == (
        "input 'x' is a TensorSpec, which has no memory; only tiling() takes one"
    )
    assert refused(x, counts, out=x) == (
        "out= has 1, but it needs 4 (counts, whole, packed, filled) or 3 (whole, packed, filled)"
    )
    assert refused(x, counts, out=(counts.copy(), None, None, None)) == (
        "output 'counts' is written in place, so it must be the tensor given as the input of that name"
    )
    assert refused(x, counts, out=(x, None, x)) == "'whole' shares memory with 'filled', and this call writes both"
    assert refused(x, counts, out=(np.lib.stride_tricks.as_strided(x, (4,), (0,)), None, None)) == (
        "'whole' is written by this call, but it is a broadcast view, whose elements share memory"
    )
    assert refusal(ArgumentError, ops.probe, x, None, [x, 1], count=1) == (
        "probe: input 'extras[1]' is of type int, but it must be a NumPy array or have __dlpack__"
    )


def test_written_views_must_not_share_memory(ops, refusal, x, counts):
    both = np.zeros(8, np.float32)
    for whole, filled in [(both[::2], both[::2]), (both[:4], both[1::2]), (both[::-2], both[4:])]:
        assert refusal(ArgumentError, ops.tally, x, counts, out=(whole, None, filled)) == (
            "tally: 'whole' shares memory with 'filled', and this call writes both"
        )
    ops.tally(x, counts, out=(both[::2], None, both[1::2]))
    assert both[2:].tolist() == [0, np.float32(-300.7)] * 3


def test_only_the_members_of_a_list_that_are_overwritten_are_copied(ops, last_launch, x):
    rows = np.zeros((40, 4), np.float32)
    order = np.random.default_rng(0).permutation(40).tolist()
    ops.probe(x, None, [rows[i] for i in order], out=(None, [rows[i] for i in order if i % 3 == 0], None), count=1)
    addresses = column(last_launch(), "address")
    assert [addresses[f"extras[{at}]"] != rows[i].ctypes.data for at, i in enumerate(order)] == [
        i % 3 == 0 for i in order
    ]


def test_an_in_place_output_needs_its_input(ops, refusal, x):
    other = x.copy()
    parts, total = ops.top_up([x])
    assert (list(map(id, parts)), total) == ([id(x)], None)
    for name, out in [("total", (None, other)), ("parts", ([x, other], None)), ("parts", ([None, None], None))]:
        assert refusal(ArgumentError, ops.top_up, [x], out=out) == (
            f"top_up: output '{name}' is written in place, so it must be the tensor given as the input of that name"
        )


def test_raw_launch(recorder, refusal, x, counts):
    library = KernelLibrary(recorder, "ascend950")
    x.flags.writeable = False
    launch = json.loads(library.launch("second", x, None, counts, blocks=3, tiling_key=2**63, results=[2], whole=[2]))
    assert [launch[key] for key in ("entry", "blocks", "key")] == [1, 3, 2**63]
    assert launch["arguments"] == [x.ctypes.data, 0, counts.ctypes.data]
    assert column(launch, "flags") == {"argument 0": 0, "argument 2": WRITABLE | RESULT | WHOLE}
    assert (
        refusal(ArgumentError, library.launch, "frist") == "recorder.so: unknown kernel 'frist'; did you mean 'first'?"
    )
    assert refusal(ArgumentError, library.launch, "first", x[::2]) == (
        "first: argument 0 must be contiguous and aligned to its elements"
    )


def test_unsuitable_libraries(build_recorder, recorder, host_only, refusal, tmp_path):
    assert refusal(PackageError, KernelLibrary, recorder, "ascend910b").endswith(
        "was compiled for architecture 3510, but Ascend910B is architecture 2201; rebuild it for that SoC"
    )
    assert refusal(PackageError, KernelLibrary, host_only[0].host_library, "ascend950").endswith(
        "is not the library needed: it does not export opkiln_kernels"
    )
    # The second file at a path is the one that is loaded, not the first again.
    library = tmp_path / "kernels.so"
    library.write_bytes(recorder.read_bytes())
    KernelLibrary(library, "ascend950")
    library.unlink()
    assert refusal(PackageError, KernelLibrary, build_recorder(99, library), "ascend950") == (
        f"kernels.so: {library} has ABI version 99, but this opkiln loads versions up to 1; "
        "upgrade opkiln or rebuild the operator"
    )

"""HansDecode's host side. Every test names its SoC, so each run covers both chip generations."""

import struct

import pytest
from host_calls import ELEMENT_BYTES, PDF, SIMT_CACHE_BYTES, SOCS_910B, container, refusal, system_workspace

from opkiln import ABSENT, TensorSpec
from opkiln.errors import ArgumentError


@pytest.fixture
def decode(tiling, chip):
    """Tiles the decoding of `elements`. Containers are given in bytes; mantissa has the right size unless given."""

    def call(elements=65536, *, fixed=32768, var=4096, mantissa=None, dtype="float16", pdf=PDF, cores=48, **options):
        mantissa = elements * (ELEMENT_BYTES[dtype] - 1) if mantissa is None else mantissa
        containers = (container(size, dtype) for size in (mantissa, fixed, var))
        return tiling(*containers, pdf, soc=chip, aiv_cores=cores, **{"out": TensorSpec((elements,), dtype), **options})

    return call


class EverySoc:
    """What holds on both generations. A subclass gives `chip`."""

    @pytest.mark.parametrize("dtype", ELEMENT_BYTES)
    @pytest.mark.parametrize("reshuff", [False, True])
    def test_bytes_of_the_tiling_data(self, decode, dtype, reshuff):
        result, width = decode(dtype=dtype, reshuff=reshuff), ELEMENT_BYTES[dtype]
        expected = (65536 * (width - 1), 32768, 65536 * width, 65536 * width * width, 4096, 65536, 48, reshuff)
        assert bytes(result.data) == struct.pack("<7q?7x", *expected)
        assert result.key == width

    @pytest.mark.parametrize("dtype", ELEMENT_BYTES)
    def test_output_is_sized_from_the_mantissa(self, decode, dtype, rng):
        for groups in rng.integers(512, 2**30, 30).tolist():
            result = decode(64 * groups, dtype=dtype, out=None)
            assert [tuple(output.shape) for output in result.outputs] == [(64 * groups,)]
            assert result.fields["outputValueCount"] == 64 * groups

    def test_supplied_output_keeps_its_shape(self, decode):
        result = decode(out=TensorSpec((4, 128, 128), "float16"))
        assert tuple(result.outputs[0].shape) == (4, 128, 128)
        assert result.fields == decode().fields

    def test_needs_no_staging_and_no_barrier(self, decode, chip):
        result = decode(reshuff=True)
        assert (result.workspace_bytes, result.schedule_mode) == (system_workspace(chip), 0)

    def test_granularity_and_var_are_left_to_the_kernel(self, decode):
        fields = decode(100, var=0).fields
        assert (fields["outputValueCount"], fields["varByteSize"]) == (100, 0)

    def test_sizes_past_32_bits(self, decode):
        fields = decode(2**36, dtype="float32", fixed=2**35, var=2**34).fields
        assert (fields["recoverByteSize"], fields["fixedByteSize"], fields["varByteSize"]) == (2**40, 2**35, 2**34)

    @pytest.mark.parametrize(
        ("call", "message"),
        [
            pytest.param(
                {"mantissa": 65534}, "32767 elements; it needs exactly 32768 for an output of 65536", id="less"
            ),
            pytest.param(
                {"mantissa": 65538}, "32769 elements; it needs exactly 32768 for an output of 65536", id="more"
            ),
            pytest.param({"pdf": TensorSpec((257,), "int32")}, "pdf has 257 elements; it needs 256", id="pdf"),
            pytest.param({"cores": 0}, "the SoC has 0 vector cores; at least 1 is needed", id="no_core"),
            pytest.param({"elements": 2**59, "dtype": "float32"}, f"{2**61} * 4 overflows 64 bits", id="overflow"),
        ],
    )
    def test_invalid_parameter(self, decode, call, message):
        assert refusal(decode, **call).endswith(message)

    @pytest.mark.parametrize("name", ["mantissa", "fixed", "var", "pdf", "output"])
    def test_missing_tensor(self, tiling, chip, name):
        half, whole = TensorSpec((32768,), "float16"), TensorSpec((65536,), "float16")
        tensors = {"mantissa": half, "fixed": half, "var": half, "pdf": PDF, "output": whole}
        *inputs, output = (tensors | {name: ABSENT}).values()
        assert refusal(tiling, *inputs, out=(output,), soc=chip).endswith(f"{name} is missing")

    def test_output_of_another_dtype(self, decode):
        with pytest.raises(ArgumentError, match="float32"):
            decode(out=TensorSpec((65536,), "float32"))


class HansDecode950TilingTest(EverySoc):
    @pytest.fixture
    def chip(self):
        return "ascend950"

    @pytest.mark.parametrize(("available", "blocks"), [(1, 1), (55, 55), (56, 56), (57, 56), (72, 56)])
    def test_launches_every_core_that_a_header_can_name(self, decode, available, blocks):
        result = decode(cores=available)
        assert result.blocks == result.fields["launchCoreDim"] == blocks

    def test_fixed_holds_the_header(self, decode):
        assert decode(fixed=512).fields["fixedByteSize"] == 512
        assert refusal(decode, fixed=508).endswith("fixed has 508 bytes; it needs at least 512 for the header")

    def test_local_memory_leaves_the_simt_cache(self, decode):
        assert decode(ub_bytes=SIMT_CACHE_BYTES + 64).local_memory_bytes == 64
        assert refusal(decode, ub_bytes=32000).endswith("unified buffer has 32000 bytes; more than 32768 are needed")


@pytest.mark.parametrize("chip", SOCS_910B)
class HansDecode910BTilingTest(EverySoc):
    @pytest.mark.parametrize("available", [1, 40, 64])
    def test_launches_every_core(self, decode, available):
        result = decode(cores=available)
        assert result.blocks == result.fields["launchCoreDim"] == available

    def test_short_fixed_is_left_to_the_kernel(self, decode):
        assert decode(fixed=508).fields["fixedByteSize"] == 508

    def test_unified_buffer_is_left_whole(self, decode):
        assert decode(ub_bytes=32000).local_memory_bytes == 0

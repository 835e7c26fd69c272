"""HansEncode's host side. Every test names its SoC, so each run covers both chip generations."""

import struct

import pytest
from host_calls import ELEMENT_BYTES, PDF, SIMT_CACHE_BYTES, SOCS_910B, container, refusal, system_workspace

from opkiln import ABSENT, TensorSpec
from opkiln.errors import ArgumentError

MAX_WORD = 2**31 - 1

# Elements, the cores of a 950 and of a 910B; then C, P, V and the two bounds.
SHARES = [
    (32768, 64, 64, 1, 32768, 32768, 42752, 42240),
    (65536, 64, 64, 2, 32768, 32768, 84992, 83968),
    (65600, 64, 64, 2, 32768, 32832, 85376, 84033),
    (2097152, 48, 48, 48, 43648, 45696, 2673152, 2535936),
    (2097152, 64, 56, 56, 37440, 37952, 2670592, 2603520),
    (29589504, 64, 56, 56, 528384, 528384, 30987776, 30525440),
]
# Elements, cores and the size of fixed; then the smallest var on a 950 and on a 910B.
SMALLEST_VAR = [
    (65536, 2, 512, 65536, 83456),
    (65536, 2, 25852, 65536, 58116),
    (65536, 2, 25856, 57344, 58112),
    (65536, 2, 32768, 57344, 51200),
    (65536, 2, 65536, 24576, 18432),
    (65536, 2, 83968, 8192, 0),
    (65536, 2, 84992, 0, 0),
    (2097152, 48, 1048576, 1507328, 1487360),
    (29589504, 56, 30525440, 458752, 0),
]


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=["_".join(map(str, row[:3])) for row in rows])


@pytest.fixture
def encode(tiling, chip):
    """Tiles an input of `elements`. Containers are given in bytes, and have their default sizes otherwise."""

    def call(elements=65536, *, fixed=None, var=None, mantissa=None, dtype="float16", pdf=PDF, cores=64, **options):
        out = tuple(container(size, dtype) for size in (mantissa, fixed, var))
        shape = elements if isinstance(elements, tuple) else (elements,)
        return tiling(TensorSpec(shape, dtype), pdf, out=out, soc=chip, aiv_cores=cores, **options)

    return call


def sizes(result):
    """The bytes of mantissa, fixed and var."""
    return tuple(output.shape[0] * result.key for output in result.outputs[1:])


def worst_raw_symbols(elements, slot, margin):
    """What a core leaves for var when every rank needs 8 bits, found by following the stop rule tile by tile."""
    written = 0
    for tile, start in enumerate(range(0, elements, 4096)):
        spilled = 2 * min(4096, elements - start) if tile >= 2 and tile % 2 == 0 else 0
        written += spilled + 128
        if written + 8448 + margin > slot:
            return elements - start
    return 0


def worst_var(fields, margin):
    others = worst_raw_symbols(64 * fields["processLoopPerCore"], fields["fixedLengthPerCore"], margin)
    last = worst_raw_symbols(64 * fields["processLoopLastCore"], fields["fixedLengthLastCore"], margin)
    return (fields["processCoreDim"] - 1) * others + last


def random_calls(rng):
    for _ in range(150):
        elements = 64 * int(2 ** rng.uniform(9, 18))
        yield {
            "elements": elements,
            "fixed": 512 + 4 * int(rng.integers(elements // 3)),
            "dtype": str(rng.choice(list(ELEMENT_BYTES))),
            "cores": int(rng.integers(1, 57)),
        }


class EverySoc:
    """What holds on both generations. A subclass gives `chip`, its column of the tables and its stop margin."""

    @each(SHARES)
    def test_shares_and_bound(self, encode, row):
        elements, available, shares, bound = row[0], row[1 + self.column], row[3:6], row[6 + self.column]
        least = bound + bound % 2
        for reshuff in (False, True):
            result = encode(elements, fixed=least, var=0, reshuff=reshuff, cores=available)
            fields = result.fields
            assert (result.blocks, 64 * fields["processLoopPerCore"], 64 * fields["processLoopLastCore"]) == shares
            assert fields["processCoreDim"] == result.blocks
        assert refusal(encode, elements, fixed=least - 2, reshuff=True, cores=available).endswith(
            f"fixed has {least - 2} bytes; with reshuff it needs at least {bound}"
        )
        assert sizes(encode(elements, cores=available)) == (elements, row[6], 0)

    @each(SMALLEST_VAR)
    def test_smallest_var(self, encode, row):
        elements, cores, fixed, smallest = *row[:3], row[3 + self.column]
        assert encode(elements, fixed=fixed, var=smallest, cores=cores).fields["varLength"] == smallest
        assert sizes(encode(elements, fixed=fixed, cores=cores))[2] == max(smallest, row[3])
        if smallest:
            message = refusal(encode, elements, fixed=fixed, var=smallest - 2, cores=cores)
            assert f"var has {smallest - 2} bytes; it needs at least {smallest} when fixed has {fixed} " in message

    @pytest.mark.parametrize("dtype", ELEMENT_BYTES)
    def test_key_and_mantissa_follow_the_dtype(self, encode, dtype):
        result = encode(dtype=dtype)
        assert result.key == ELEMENT_BYTES[dtype]
        assert sizes(result) == (65536 * (ELEMENT_BYTES[dtype] - 1), 84992, 0)

    @pytest.mark.parametrize("statistic", [False, True])
    @pytest.mark.parametrize("reshuff", [False, True])
    def test_bytes_of_the_tiling_data(self, encode, statistic, reshuff):
        result = encode(98368, fixed=200002, var=10, statistic=statistic, reshuff=reshuff)
        slots = [(42432, 42432), (41749, 41751)][self.column] if reshuff else (66496, 66498)
        expected = (3, 512, 513, *slots, 10, statistic, reshuff, 200002)
        assert bytes(result.data) == struct.pack("<6q??6xq", *expected)

    def test_only_the_element_count_matters(self, encode):
        assert encode((4, 128, 128), pdf=TensorSpec((256,), "int32")).fields == encode().fields

    def test_workspace_holds_full_slots_only_with_reshuff(self, encode, chip):
        assert encode().workspace_bytes == system_workspace(chip)
        assert encode(fixed=2**20, reshuff=True).workspace_bytes == system_workspace(chip) + 84992

    def test_blocks_start_together(self, encode):
        assert encode().schedule_mode == 1

    @pytest.mark.parametrize(
        ("call", "message"),
        [
            pytest.param({"elements": 0}, "input_tensor has 0 elements; it needs at least 32768", id="empty"),
            pytest.param({"elements": 32704}, "input_tensor has 32704 elements; it needs at least 32768", id="short"),
            pytest.param({"elements": 32769}, "32769 elements; it needs a multiple of 64, such as 32768", id="ragged"),
            pytest.param({"fixed": 508}, "fixed has 508 bytes; it needs at least 512 for the header", id="fixed_508"),
            pytest.param({"fixed": 0}, "fixed has 0 bytes; it needs at least 512 for the header", id="fixed_0"),
            pytest.param({"mantissa": 65534}, "mantissa has 65534 bytes; it needs exactly 65536", id="mantissa_short"),
            pytest.param({"mantissa": 65538}, "mantissa has 65538 bytes; it needs exactly 65536", id="mantissa_long"),
            pytest.param({"pdf": TensorSpec((255,), "int32")}, "pdf has 255 elements; it needs 256", id="pdf_short"),
            pytest.param({"pdf": TensorSpec((2, 256), "int32")}, "pdf has 512 elements; it needs 256", id="pdf_long"),
            pytest.param({"cores": 0}, "the SoC has 0 vector cores; at least 1 is needed", id="no_core"),
        ],
    )
    def test_invalid_parameter(self, encode, call, message):
        assert refusal(encode, **call).endswith(message)

    @pytest.mark.parametrize("name", ["input_tensor", "pdf", "mantissa", "fixed", "var"])
    def test_missing_tensor(self, tiling, chip, name):
        whole, half = TensorSpec((65536,), "float16"), TensorSpec((32768,), "float16")
        tensors = {"input_tensor": whole, "pdf": PDF, "mantissa": half, "fixed": whole, "var": whole}
        x, pdf, *out = (tensors | {name: ABSENT}).values()
        assert refusal(tiling, x, pdf, out=tuple(out), soc=chip).endswith(f"{name} is missing")

    @pytest.mark.parametrize(
        ("data", "pdf", "fixed"),
        [("int16", "int32", "int16"), ("float16", "int64", "float16"), ("float16", "int32", "float32")],
    )
    def test_unsupported_dtypes(self, tiling, chip, data, pdf, fixed):
        out = (None, TensorSpec((65536,), fixed), None)
        with pytest.raises(ArgumentError, match="float16"):
            tiling(TensorSpec((65536,), data), TensorSpec((256,), pdf), out=out, soc=chip)

    def test_group_count_at_the_limit_of_a_word(self, encode):
        # One group fewer passes this rule, and meets the one on payloads.
        assert "a header word can count at most" in refusal(encode, 64 * MAX_WORD, cores=56)
        assert refusal(encode, 2**37, cores=56).endswith(
            f"input_tensor has {2**37} elements; the header can count at most {64 * MAX_WORD}"
        )

    def test_payload_at_the_limit_of_a_word(self, encode):
        largest = 2082400064
        assert sizes(encode(largest, cores=1))[1] == 512 + 2**31 - 64
        assert refusal(encode, largest + 64, cores=1).endswith(
            f"the last of 1 core(s) may write {2**31} bytes; a header word can count at most {MAX_WORD}"
        )
        assert "a header word can count at most" in refusal(encode, 2**31, cores=1)

    def test_shares_and_slots_cover_everything(self, encode, rng):
        for call in random_calls(rng):
            fields = encode(**call).fields
            cores, groups, slot = fields["processCoreDim"], fields["processLoopPerCore"], fields["fixedLengthPerCore"]
            assert cores == min(call["elements"] // 32768, call["cores"]), call
            assert 64 * ((cores - 1) * groups + fields["processLoopLastCore"]) == call["elements"], call
            assert 512 + (cores - 1) * slot + fields["fixedLengthLastCore"] == call["fixed"], call
            assert 0 <= fields["processLoopLastCore"] - groups < cores, call
            assert 0 <= fields["fixedLengthLastCore"] - slot < cores, call

    def test_default_sizes_hold_the_worst_data(self, encode, rng):
        for call in random_calls(rng):
            split = encode(**call).fields
            assert worst_var(split, self.margin) <= split["varLength"], call
            whole = encode(**call | {"fixed": None}).fields
            assert worst_var(whole, self.margin) == whole["varLength"] == 0, call


class HansEncode950TilingTest(EverySoc):
    column, margin = 0, 0

    @pytest.fixture
    def chip(self):
        return "ascend950"

    @pytest.mark.parametrize(
        ("elements", "available", "cores"),
        [(65472, 64, 1), (2**22, 1, 1), (2**22, 55, 55), (2**22, 56, 56), (2**22, 57, 56), (56 * 32768 - 64, 72, 55)],
    )
    def test_core_count(self, encode, elements, available, cores):
        assert encode(elements, cores=available).blocks == cores

    def test_local_memory_leaves_the_simt_cache(self, encode):
        assert encode(ub_bytes=200000).local_memory_bytes == 200000 - SIMT_CACHE_BYTES
        assert encode(ub_bytes=SIMT_CACHE_BYTES + 1).local_memory_bytes == 1
        assert refusal(encode, ub_bytes=SIMT_CACHE_BYTES).endswith(
            "the unified buffer has 32768 bytes; more than 32768 are needed"
        )

    def test_var_only_at_two_to_the_31_elements(self, encode):
        result = encode(2**31, fixed=512)
        assert (result.blocks, result.fields["fixedLengthLastCore"], result.fields["varLength"]) == (56, 0, 2**31)


@pytest.mark.parametrize("chip", SOCS_910B)
class HansEncode910BTilingTest(EverySoc):
    column, margin = 1, 128

    @pytest.mark.parametrize(
        ("elements", "fixed", "published", "needed"), [(32768, 34556, 7684, 8192), (12386304, 12985856, 0, 196608)]
    )
    def test_default_var_covers_what_the_published_rule_misses(self, encode, elements, fixed, published, needed):
        accepted = encode(elements, fixed=fixed, var=published, cores=48)
        assert worst_var(accepted.fields, self.margin) == needed
        assert sizes(encode(elements, fixed=fixed, cores=48))[2] >= needed

    @pytest.mark.parametrize(("elements", "bound", "lost"), [(12386304, 12985856, 196608), (2810816, 3260752, 64)])
    def test_staging_holds_what_the_published_slots_lose(self, encode, chip, elements, bound, lost):
        result = encode(elements, fixed=bound, var=0, reshuff=True, cores=48)
        assert worst_var(result.fields, self.margin) == lost
        slot = (result.workspace_bytes - system_workspace(chip) - 512) // 48
        assert worst_raw_symbols(64 * result.fields["processLoopLastCore"], slot, self.margin) == 0

    def test_more_cores_than_the_header_holds(self, encode):
        assert encode(57 * 32768 - 64).blocks == 56
        assert refusal(encode, 57 * 32768).endswith("the call would use 57 cores; the header has room for 56")

    def test_unified_buffer_is_left_whole(self, encode):
        assert encode(ub_bytes=SIMT_CACHE_BYTES).local_memory_bytes == 0

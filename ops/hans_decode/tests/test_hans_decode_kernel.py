"""The decoder on streams from the reference model, both whole and damaged."""

from dataclasses import dataclass, replace

import hans_model as model
import numpy as np
import pytest
from hans_model import (
    CORE_ELEMENTS,
    GROUP,
    HEADER_BYTES,
    MAX_CORES,
    PAYLOAD_WORD,
    RAW_WORD,
    STATES_BYTES,
    TAIL_BYTES,
    TILE,
    WIDTHS_BYTES,
)
from hans_scenarios import FILLER, SCENARIOS, Scenario, assert_same_bytes, each, golden_cases, random_scenario

import opkiln

INT32_MAX = 2**31 - 1
INT32_MIN = -(2**31)

# Every width is 8. Each of two cores packs 4 tiles into 17152 of its 17400 bytes, and puts 4096 symbols in var.
MIXED = Scenario(n=10 * TILE, pattern="top", pdf="zeros", fixed_bytes=35312, var_bytes=8192, forced_cores=2)
RESHUFFLED = replace(MIXED, reshuff=True, fixed_bytes=HEADER_BYTES + 2 * 25472)  # with not a byte to spare
# Every width is 1. The second tile has 3 groups, and the payload is two lists of widths and the tail.
SHORT = Scenario(n=TILE + 3 * GROUP, pattern="const", forced_cores=1)


class Call:
    """The inputs of a decode, as bytes that a test may damage first."""

    def __init__(self, scenario, dialect):
        self.scenario = scenario
        self.stream = scenario.encode(dialect)
        self.mantissa = self.stream.mantissa
        self.fixed, self.var = scenario.containers(self.stream)
        self.header = self.fixed[:HEADER_BYTES].view(np.int32)
        self.output = np.full(scenario.values.nbytes, FILLER, np.uint8)

    def payload(self, core=0):
        return self.fixed[self.stream.offsets[core] :][: self.stream.payloads[core].size]

    def fills(self, core=0):
        return self.payload(core)[STATES_BYTES - TAIL_BYTES :].view(np.int32)

    def last_widths(self, core=0):
        return self.payload(core)[-TAIL_BYTES - WIDTHS_BYTES : -TAIL_BYTES].view(np.uint16)

    def run(self, op):
        *inputs, output = self.scenario.typed(self.mantissa, self.fixed, self.var, self.output)
        op.using(aiv_cores=self.scenario.aiv_cores)(*inputs, self.stream.pdf, out=output, reshuff=self.scenario.reshuff)

    def assert_restores(self, op):
        self.run(op)
        assert_same_bytes(f"output of {self.scenario}", self.output, self.scenario.values)

    def assert_traps(self, op, message=""):
        with pytest.raises(opkiln.KernelError) as failure:
            self.run(op)
        assert {finding.kind for finding in failure.value.findings} == {"trap"}
        assert f"HansDecode: {message}" in str(failure.value)


@dataclass(frozen=True)
class BadHeader:
    words: dict[int, int]
    message: str
    scenario: Scenario = MIXED


def bad_groups(count):
    return BadHeader({2: count}, f"output has 40960 elements; the stream needs {count * GROUP}")


def bad_raw_count(count):
    return BadHeader(
        {RAW_WORD + 1: count}, f"core 1 has {count} raw symbols; it must have a multiple of 64 from 0 to 20480"
    )


def bad_payload_size(size, scenario=MIXED):
    message = f"core 0 has a payload of {size} bytes; it must be a multiple of 128, at least 8448"
    return BadHeader({PAYLOAD_WORD: size}, message, scenario)


def bad_totals(words, stated, counted=(512, 128)):
    message = "header words 3 and 4 are {} and {}; the raw counts make them {} and {}"
    return BadHeader(words, message.format(*stated, *counted))


def no_room(core, size, room, scenario=MIXED):
    message = f"core {core} has room for {room} bytes in fixed; it needs {size}"
    return BadHeader({PAYLOAD_WORD + core: size}, message, scenario)


BAD_HEADERS = {
    "no_groups": BadHeader({2: 0}, "the stream has 0 groups; it must have at least 1"),
    "negative_groups": BadHeader({2: -640}, "the stream has -640 groups; it must have at least 1"),
    "one_group_less": bad_groups(639),
    "groups_equal_modulo_32_bits": bad_groups(640 + 2**26),
    "most_groups": bad_groups(INT32_MAX),
    "negative_raw_count": bad_raw_count(-GROUP),
    "least_raw_count": bad_raw_count(INT32_MIN),
    "raw_count_of_a_partial_group": bad_raw_count(TILE + 1),
    "raw_count_beyond_the_core": bad_raw_count(5 * TILE + GROUP),
    "most_raw_count": bad_raw_count(INT32_MAX - 63),
    "fixed_groups_disagree": bad_totals({3: 513}, (513, 128)),
    "var_groups_disagree": bad_totals({4: 127}, (512, 127)),
    "both_totals_shifted": bad_totals({3: 511, 4: 129}, (511, 129)),
    "raw_count_disagrees": bad_totals({RAW_WORD: TILE - GROUP}, (512, 128), (513, 127)),
    "no_payload_for_packed_symbols": bad_payload_size(0),
    "payload_below_the_tail": bad_payload_size(TAIL_BYTES - 128),
    "odd_payload": bad_payload_size(17151),
    "negative_payload": bad_payload_size(-128),
    "negative_payload_reshuffled": bad_payload_size(INT32_MIN, RESHUFFLED),
    "payload_in_the_next_slot": no_room(0, 17408, 17400),
    "payload_past_fixed": no_room(1, INT32_MAX - 127, 17400),
    "payload_past_fixed_reshuffled": no_room(1, 25600, 25472, RESHUFFLED),
}


class DecodeCases:
    """What holds on every SoC."""

    dialect: model.Dialect
    other_dialect: model.Dialect
    most_cores: int

    def call(self, scenario):
        return Call(scenario, self.dialect)

    def check_golden(self, op, golden):
        call = self.call(golden.scenario)
        golden.check(call.stream.pdf, call.mantissa, call.fixed, call.var)
        call.assert_restores(op)

    @each("scenario", SCENARIOS)
    def test_restores(self, op, scenario):
        self.call(scenario).assert_restores(op)

    @pytest.mark.parametrize("draw", range(12))
    def test_random_call(self, op, rng, draw):
        self.call(random_scenario(rng)).assert_restores(op)

    @pytest.mark.parametrize("fraction", [1, 2, 3, 5])
    def test_many_cores(self, op, fraction):
        cores = self.most_cores // fraction
        scenario = Scenario(n=(3 * cores + 1) * GROUP, aiv_cores=self.most_cores, forced_cores=cores)
        self.call(replace(scenario, reshuff=fraction % 2 == 0)).assert_restores(op)

    @pytest.mark.parametrize(("groups", "cores"), [(1, 1), (67, 1), (2, 3)])
    def test_fewer_elements_than_the_encoder_takes(self, op, groups, cores):
        self.call(Scenario("fp32", groups * GROUP, fixed_bytes=32768, forced_cores=cores)).assert_restores(op)

    def test_raw_symbols_after_a_partial_tile(self, op):
        call = self.call(replace(SHORT, n=SHORT.n + GROUP, fixed_bytes=16384, var_bytes=GROUP))
        call.fixed[:] = self.call(replace(SHORT, fixed_bytes=16384)).fixed
        call.header[[2, 4, RAW_WORD]] += 1, 1, GROUP
        call.var[:] = 0x3F
        call.assert_restores(op)

    def test_reshuffled_fixed_may_be_cut_after_the_last_payload(self, op):
        call = self.call(Scenario(n=2 * CORE_ELEMENTS, reshuff=True))
        call.fixed = call.fixed[: call.stream.packed_bytes]
        call.assert_restores(op)

    @each("bad", BAD_HEADERS)
    def test_bad_header_writes_nothing(self, op, bad):
        call = self.call(bad.scenario)
        call.header[list(bad.words)] = list(bad.words.values())
        call.assert_traps(op, bad.message)
        assert (call.output == FILLER).all()

    @pytest.mark.parametrize("magic", [0, model.MAGIC + 1, INT32_MIN])
    def test_bad_magic(self, op, magic):
        call = self.call(MIXED)
        call.header[0] = magic
        call.assert_traps(op, f"header word 0 is {magic}; on this SoC it must be {self.dialect.magic(2)}")

    def test_stream_of_the_other_generation(self, op):
        found, needed = self.other_dialect.magic(2), self.dialect.magic(2)
        Call(MIXED, self.other_dialect).assert_traps(op, f"header word 0 is {found}; on this SoC it must be {needed}")

    @pytest.mark.parametrize("cores", [0, -1, MAX_CORES + 1, 100000])
    def test_bad_core_count(self, op, cores):
        call = self.call(replace(MIXED, aiv_cores=self.most_cores))
        call.header[:2] = self.dialect.magic(cores), cores
        call.assert_traps(op, f"the stream has {cores} cores; it must have 1 to {self.most_cores}")

    def test_stream_from_a_device_with_more_cores(self, op):
        self.call(replace(MIXED, aiv_cores=1)).assert_traps(op, "the stream has 2 cores; it must have 1 to 1")

    def test_var_cut_short(self, op):
        call = self.call(MIXED)
        call.var = call.var[:-2]
        call.assert_traps(op, "var has 8190 bytes; the stream needs 8192")

    def test_reshuff_differs_from_the_encoder(self, op):
        call = self.call(MIXED)
        call.scenario = replace(MIXED, reshuff=True)
        call.assert_traps(op, "core 1, ")

    def test_mantissa_of_another_size(self, op):
        call = self.call(SHORT)
        call.mantissa = call.mantissa[:-2]
        with pytest.raises(opkiln.TilingError, match="mantissa"):
            call.run(op)

    @pytest.mark.parametrize(("group", "width"), [(0, 0), (2, 9), (1, 0x101), (1, 0xFFFF), (3, 1), (63, 0x8000)])
    def test_bad_width(self, op, group, width):
        call = self.call(SHORT)
        call.last_widths()[group] = width
        call.assert_traps(op, f"core 0, tile 1, group {group} has width {width}; it must be 1 to 8, or 0 past the end")

    @pytest.mark.parametrize("fill", [-1, 17, INT32_MAX, INT32_MIN])
    def test_bad_fill(self, op, fill):
        call = self.call(MIXED)
        call.fills(core=1)[63] = fill
        call.assert_traps(op, f"core 1, group 63 has a fill of {fill}; it must be 0 to 16")

    @pytest.mark.parametrize("change", [-1, 1])
    def test_fill_does_not_end_at_zero(self, op, change):
        call = self.call(SHORT)
        call.fills()[40] += change
        call.assert_traps(op, f"core 0, group 40 ends with a fill of {change}; it must end with 0")

    @pytest.mark.parametrize(("spills", "left", "needed"), [(1, 0, 128), (3, 256, 512)])
    def test_records_run_past_the_start(self, op, spills, left, needed):
        call = self.call(SHORT)
        call.fills()[:spills] = 1
        call.assert_traps(op, f"core 0 has {left} bytes of its payload left; the next tile needs {needed}")

    def test_records_end_before_the_start(self, op):
        call = self.call(SHORT)
        payload = call.payload().copy()
        call.fixed[HEADER_BYTES + 128 :][: payload.size] = payload
        call.header[PAYLOAD_WORD] += 128
        call.assert_traps(op, "core 0 has 128 bytes of its payload left over; it must have 0")

    @pytest.mark.parametrize("part", ["header", "widths", "fills", "payload"])
    @pytest.mark.parametrize("reshuff", [False, True])
    def test_random_damage_gets_the_models_verdict(self, op, rng, part, reshuff):
        scenario = Scenario(n=9 * TILE + 5 * GROUP, aiv_cores=2, pattern="steps", pdf="zeros", forced_cores=2)
        scenario = replace(scenario, reshuff=True) if reshuff else replace(scenario, fixed_bytes=24000)
        for _ in range(4):
            call = self.call(scenario)
            self.damage(call, part, rng)
            try:
                symbols = model.decode_symbols(
                    call.fixed, call.var, call.stream.pdf, self.dialect, scenario.n, scenario.aiv_cores, reshuff
                )
            except model.BadStreamError:
                call.assert_traps(op)
            else:
                call.run(op)
                assert_same_bytes("output", call.output, np.column_stack([call.mantissa, symbols]))

    @staticmethod
    def damage(call, part, rng):
        core = rng.integers(2)
        if part == "header":
            word = rng.choice([0, 1, 2, 3, 4, 5, PAYLOAD_WORD + core, RAW_WORD + core])
            call.header[word] ^= 1 << rng.integers(16)
        elif part == "payload":
            call.payload(core)[rng.integers(call.payload(core).size, size=8)] = rng.integers(256, size=8)
        else:
            values = call.fills(core) if part == "fills" else call.last_widths(core)
            values[rng.integers(values.size)] = rng.integers(18)


@pytest.mark.soc("ascend950")
class HansDecode950KernelTest(DecodeCases):
    dialect = model.DIALECT_950
    other_dialect = model.DIALECT_910B
    most_cores = MAX_CORES

    @each("golden", golden_cases("ascend950"))
    def test_golden(self, op, golden):
        self.check_golden(op, golden)

    def test_fixed_below_the_header(self, op):
        call = self.call(SHORT)
        call.fixed = call.fixed[: HEADER_BYTES - 2]
        with pytest.raises(opkiln.TilingError, match="510"):
            call.run(op)


class Decode910BCases(DecodeCases):
    dialect = model.DIALECT_910B
    other_dialect = model.DIALECT_950
    most_cores = 48

    @each("golden", golden_cases("ascend910b"))
    def test_golden(self, op, golden):
        self.check_golden(op, golden)

    def test_fixed_below_the_header(self, op):
        call = self.call(SHORT)
        call.fixed = call.fixed[: HEADER_BYTES - 2]
        call.assert_traps(op, "fixed has 510 bytes; the header needs 512")


@pytest.mark.soc("ascend910b")
class HansDecode910BKernelTest(Decode910BCases):
    pass


@pytest.mark.soc("ascend910_93")
class HansDecode91093KernelTest(Decode910BCases):
    pass

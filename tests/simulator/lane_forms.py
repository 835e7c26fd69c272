"""What the tests of selection and rearrangement share: kernels for many types, forms of mask, and undefined bits."""

import numpy as np
import pytest
from numerics import lane_indices, mask_words
from snippets import switch

WORDS = ("int16_t", "uint16_t", "half", "bfloat16_t", "int32_t", "uint32_t", "float")
BYTES = ("int8_t", "uint8_t")
LONGS = ("int64_t", "uint64_t")
MASK_FORMS = ("leading", "bitwise", "counter")
REPEATS = 3

PRELUDE = """
// Takes the form of mask and its two words from p.
#define WITH_MASK(...) \\
    if (p[0] == 2) SetMaskCount(); \\
    if (p[0] == 1) { const uint64_t* mask = reinterpret_cast<const uint64_t*>(p + 1); __VA_ARGS__; } \\
    else { const uint64_t mask = p[1]; __VA_ARGS__; } \\
    SetMaskNorm();

__attribute__((noinline))
void MakeBitUndefined(LocalMemAllocator<>& memory, const LocalTensor<uint8_t>& bytes, int64_t bit) {
    const auto block = bytes.ReinterpretCast<uint16_t>()[bit / 256 * 16];
    const auto fresh = memory.Alloc<uint16_t>(16), chosen = memory.Alloc<uint16_t>(16);
    Duplicate(chosen, uint16_t{0}, 16);
    chosen.SetValue(bit % 256 / 16, 1 << bit % 16);
    And(fresh, fresh, chosen, 16);
    Not(chosen, chosen, 16);
    And(block, block, chosen, 16);
    Or(block, block, fresh, 16);
}

__attribute__((noinline))
void ReadEachByte(const LocalTensor<uint8_t>& bytes) {
    for (uint32_t at = 0; at < bytes.GetSize(); ++at) bytes.GetValue(at);
}
"""


def supported(on_both, only_on_950=()):
    pairs = [("ascend910b", name) for name in on_both] + [("ascend950", name) for name in (*on_both, *only_on_950)]
    return pytest.mark.parametrize(("soc", "name"), pairs)


class Typed:
    """A kernel that runs `body` with T as any of `types`. The first of its tensors is the result."""

    def __init__(self, snippets, types, body, **tensors):
        self.types, self.tensors = list(types), list(tensors)
        views = "".join(f"auto {name} = {name}Bytes.ReinterpretCast<{t}>(); " for name, t in tensors.items())
        every = ", ".join(f"&{name}Bytes" for name in tensors)
        self.snippet = snippets.on_chip(
            "const int64_t type = p[0], holed = p[1];\n"
            f"const LocalTensor<uint8_t>* tensors[] = {{{every}}};\n"
            "if (holed >= 0) MakeBitUndefined(memory, *tensors[holed], p[2]);\n"
            "p += 3;\n"
            + switch("type", [f"using T [[maybe_unused]] = {each}; {views}{body}" for each in types])
            + "\nif (holed >= 0) ReadEachByte(*tensors[0]);",
            **{f"{name}Bytes": "uint8_t" for name in tensors},
        )

    def __call__(self, launch, name, p=(), hole=None, **arrays):
        """Tensors that are not given hold 4 KiB of zeros. `hole` is a tensor's name, and a bit to make undefined."""
        holed = (self.tensors.index(hole[0]), hole[1]) if hole else (-1, 0)
        given = {f"{each}Bytes": arrays.pop(each, np.zeros(4096, np.uint8)) for each in self.tensors}
        return launch(self.snippet, p=[self.types.index(name), *holed, *p], **given, **arrays)

    def undefined(self, findings, name, p, hole, **arrays):
        """The first undefined byte of the result, and how many there are."""
        (finding,) = self(findings, name, p, hole, **arrays)
        assert finding.message.endswith("read by the scalar unit, and it is undefined")
        return finding.first_byte, finding.count


def masked(form, itemsize):
    """The parameters of WITH_MASK for REPEATS repeats, and which of their lanes take part."""
    width = 256 // itemsize
    lane = np.arange(REPEATS * width)
    if form == "counter":
        return [2, lane.size - 13, 0], lane < lane.size - 13
    if form == "leading":
        return [0, width - 11, 0], lane % width < width - 11
    taking_part = (lane % width % 3 == 1) | (lane % width == width - 1)
    return [1, *mask_words(np.flatnonzero(taking_part[:width]))], taking_part


def strided(itemsize, block_stride, repeat_stride):
    """The elements that all lanes of REPEATS repeats lie at."""
    return lane_indices(range(256 // itemsize), REPEATS, itemsize, block_stride, repeat_stride)


def assert_bytes(found, expected):
    np.testing.assert_array_equal(found.view(f"u{found.itemsize}"), expected.view(f"u{found.itemsize}"))

"""Arrays that a kernel declares in on-chip memory, and the pointers into them."""

import numpy as np
import pytest
from snippets import Snippets, on_950

S = Snippets(
    "arrays",
    """
    #include <optional>

    template <typename T>
    LocalTensor<T> At(T* pointer, OPKILN_SITE) {
        return LocalTensor<T>(opkiln::sim::TensorAt(pointer, TPosition::VECCALC, opkiln::sim::kDTypeOf<T>, site));
    }

    template <int kInstance>
    int32_t* Own() {
        __ubuf__ int32_t own[8];
        return own;
    }
    """,
)
pytestmark = on_950

STORES = S.kernel(
    """
    __ubuf__ int32_t values[2][8], sums[16];
    __ubuf__ int32_t first;
    first = 10 * block_idx;
    for (int i = 0; i < p[0]; ++i) values[i / 8][i % 8] = first + i;
    Adds(At(sums), At(values[0]), 100, p[1]);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out[16 * block_idx], At(sums), 16);
    """,
    out="int32_t",
)


def test_each_block_has_its_own_arrays_and_plain_stores_define_them(run):
    out = np.zeros((3, 16), np.int32)
    run(STORES, [16, 16], out=out, blocks=3, results=["out"])
    np.testing.assert_array_equal(out, 100 + 10 * np.arange(3)[:, None] + np.arange(16))


def test_an_element_that_nothing_stored_stays_undefined_through_arithmetic(refusal):
    message = refusal(STORES, p=[15, 16], out=np.zeros(16, np.int32), results=["out"])
    assert message == "uninitialized: this stores undefined data to bytes 60 to 64 of argument 0, which has 64"


def test_a_call_is_held_to_its_array(refusal):
    message = refusal(STORES, p=[16, 17], out=np.zeros(16, np.int32))
    assert message == "out-of-bounds: Adds reads 68 bytes of src, which has 64 from there on"


PLACES = S.kernel(
    """
    extern __ubuf__ int32_t dynamic[];
    out.SetValue(0, Own<0>() == Own<0>());
    out.SetValue(1, Own<0>() != Own<1>());
    __ubuf__ __align__(4096) int32_t wide[8];
    out.SetValue(2, (wide - dynamic) * 4 % 4096 == 0);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, (wide - dynamic) * 4 + p[0]);
    out.SetValue(3, buffer.Get<int32_t>().GetPhyAddr() == dynamic);
    """,
    out="int32_t",
)


def test_a_declaration_is_one_array_and_a_pipe_gets_the_rest(run, refusal):
    out = np.zeros(4, np.int32)
    run(PLACES, [0], out=out)
    assert out.tolist() == [1, 1, 1, 1]
    assert refusal(PLACES, p=[1], out=out) == (
        "capacity: 1 x 249888 bytes do not fit in UB: it has 249856 bytes, and 0 are in use"
    )


SPARE = S.kernel(
    """
    __ubuf__ int32_t kept[8];
    for (int i = 0; i < 8; ++i) kept[i] = i;
    std::optional<TPipe> pipe;
    if (p[0]) pipe.emplace();
    LocalTensor<int32_t> spare;
    PopStackBuffer<int32_t, TPosition::LCM>(spare);
    Duplicate(spare[spare.GetSize() - 8], -1, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, At(kept), 8);
    """,
    out="int32_t",
)


@pytest.mark.parametrize("has_pipe", [0, 1])
def test_the_stack_buffer_ends_below_the_arrays(run, has_pipe):
    out = np.zeros(8, np.int32)
    run(SPARE, [has_pipe], out=out)
    assert out.tolist() == list(range(8))


MISUSE = S.kernel(
    """
    int32_t stack[8];
    if (p[0] == 0) At(stack);
    __ca__ half first[16384];
    if (p[0] == 2) At(first);
    __ca__ half second[16385];
    """
)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (0, "out-of-bounds: this call needs a pointer into UB, and it is given one to other memory"),
        (1, "capacity: an array of 32770 bytes does not fit in L0A: it has 65536 bytes, and 32768 are in use"),
        (2, "out-of-bounds: this call needs a pointer into UB, and it is given one into L0A"),
    ],
)
def test_misuse_is_named(refusal, case, message):
    assert refusal(MISUSE, p=[case]) == message

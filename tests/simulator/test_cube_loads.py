"""What brings matrices into L1, L0A, L0B and the tables, against layouts made with NumPy."""

import ml_dtypes
import numpy as np
import pytest
from fractals import PRELUDE, UNTOUCHED, bits, code, grid, left_layout, nz, padded, raw, zero_bytes, zz
from numerics import random_bits
from snippets import Snippets, if_950, on_910b, on_950

kernels = Snippets("cube_loads", PRELUDE)
WIDTHS = [np.uint8, np.uint16, np.uint32]
L1, L0A, L0B = 1, 2, 4


def load(call, staged=True):
    """`p[0]` is the element type and `p[1]` the position of `dst`, which comes back in `z`."""
    return kernels.kernel(
        f"""
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
        const auto position = static_cast<TPosition>(p[1]);
        const auto dst = Typed(In<uint8_t>(position), p[0]);
        const auto src = {"Typed(ToL1(x, sizes[0], 1 << 15), p[0])" if staged else "x.ReinterpretCast<int8_t>()"};
        const int64_t* q = p + 2;
        {call}
        Look(z, position, sizes[1]);
        """,
        x="uint8_t",
        z="uint8_t",
    )


to_fractals = load("DataCopy(dst, src, Nd2NzParams(q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7]));", staged=False)
from_columns = load(if_950("DataCopy(dst, src, Dn2NzParams(1, q[0], q[1], 0, q[0], q[2], 1, 0));"), staged=False)
small_rows = load(if_950("DataCopy<int8_t, true>(dst, src, Nd2NzParams(1, 5, 3, 0, 3, 0, 0, 0));"), staged=False)
PLAIN = "LoadData(dst, src, LoadData2DParams(q[0], q[1], q[2], 0, q[3], q[4], q[5]));"
plain, plain_from_global = load(PLAIN), load(PLAIN, staged=False)
block = load(if_950("LoadData(dst, src, LoadData2DParamsV2(q[0], q[1], q[2], q[3], q[4], q[5], q[6], 0));"))
squares = load("LoadDataWithTranspose(dst, src, LoadData2dTransposeParams(q[0], q[1], q[2], q[3], q[4]));")
spaced_squares = load(if_950("LoadDataWithTranspose(dst, src, LoadData2dTransposeParamsV2(1, 2, 1, 1, 0, 2));"))
fill = load("Fill(dst.ReinterpretCast<uint16_t>(), InitConstValueParams<uint16_t>(2, q[0], 1, 0x1234));")
image = load(
    """
    const uint8_t pads[] = {1, 2, 0, 1};
    const LoadData3DParamsV2<int8_t> params(pads, 6, 7, q[0], q[1], q[2], q[3], q[4], 2, 1, 3, 2, 1, 2, q[5], false, 0);
    static constexpr IsResetLoad3dConfig kKeepsPadding = {true, false};
    SetLoadDataPaddingValue(uint32_t{9});
    SetLoadDataRepeat(LoadDataRepeatParam(q[6], q[7], q[8]));
    LoadData<int8_t, kKeepsPadding>(dst, src, params);
    """
)
wrapped_image = load(
    """
    const uint8_t pads[4] = {};
    LoadData3DParamsV2Pro params;
    params.channelSize = 32;
    params.extConfig = 32 << 16 | 32;
    SetFmatrix(32, 1, pads, FmatrixMode::FMATRIX_LEFT);
    SetLoadDataBoundary(1024);
    LoadData(dst, Typed(ToL1(x, sizes[0]), p[0]), params);
    """
)


def random_array(dtype, *shape):
    data = random_bits(np.uint8, np.prod(shape) * np.dtype(dtype).itemsize, shape)
    return (data & 15 if bits(dtype) == 4 else data).view(dtype).reshape(shape)


@pytest.fixture
def loaded(run):
    def launch(snippet, dtype, position, data, size, *integers):
        z = zero_bytes(size)
        run(snippet, p=[code(dtype), position, *integers], x=data, z=z)
        return z

    return launch


@pytest.mark.parametrize("dtype", WIDTHS)
def test_rows_become_fractals_and_end_in_zeros(loaded, dtype):
    matrices = random_array(dtype, 2, 16, 50)
    want = np.concatenate([nz(matrix[:, :37]) for matrix in matrices])
    each = want.size // 2 // matrices.itemsize
    assert np.array_equal(
        loaded(to_fractals, dtype, L1, raw(matrices), want.size, 2, 16, 37, 800, 50, 16, 1, each), want
    )


def test_fractal_rows_can_be_spaced(loaded):
    matrix = random_array(np.uint8, 3, 64)
    want = np.full((2, 7, 32), UNTOUCHED, np.uint8)
    want[:, :6:2] = matrix.reshape(3, 2, 32).swapaxes(0, 1)
    assert np.array_equal(
        loaded(to_fractals, np.uint8, L1, raw(matrix), want.size, 1, 3, 64, 0, 64, 7, 2, 0), raw(want)
    )


@on_950
@pytest.mark.parametrize("dtype", WIDTHS)
def test_columns_become_fractals(loaded, dtype):
    matrix = random_array(dtype, 32, 21)
    assert np.array_equal(loaded(from_columns, dtype, L1, raw(matrix.T), nz(matrix).size, 32, 21, 32), nz(matrix))


@on_950
def test_short_rows_take_four_elements(loaded):
    matrix = random_array(np.uint16, 5, 3)
    assert np.array_equal(loaded(small_rows, np.uint16, L1, raw(matrix), 64), raw(padded(matrix, 4, 4)))


@pytest.mark.parametrize(("start", "descends", "taken"), [(1, 0, [1, 3, 5]), (6, 1, [6, 4, 2])])
@pytest.mark.parametrize(
    ("snippet", "position", "transposes"), [(plain, L0A, 0), (plain, L0B, 1), (plain_from_global, L1, 0)]
)
def test_fractals_are_picked_and_spaced(loaded, snippet, position, transposes, start, descends, taken):
    fractals = random_array(np.uint16, 8, 16, 16)
    want = np.full((5, 16, 16), UNTOUCHED * 0x101, np.uint16)
    want[::2] = fractals[taken].swapaxes(1, 2) if transposes else fractals[taken]
    got = loaded(snippet, np.uint16, position, raw(fractals), want.nbytes, start, 3, 2, 1, transposes, descends)
    assert np.array_equal(got, raw(want))


@on_950
@pytest.mark.parametrize("transposes", [0, 1])
@pytest.mark.parametrize("dtype", [ml_dtypes.float4_e2m1fn, *WIDTHS])
def test_a_block_of_a_matrix_is_loaded(loaded, dtype, transposes):
    width = 256 // bits(dtype)
    matrix = random_array(dtype, 144, 5 * width)
    part = matrix[16:, width:].T if transposes else matrix[16:, width:]
    got = loaded(block, dtype, L0B, nz(matrix), nz(part).size, 1, 1, 8, 4, 9, len(part) // 16, transposes)
    assert np.array_equal(got, nz(part))


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, *WIDTHS])
def test_squares_are_transposed(loaded, dtype):
    side = max(16, 256 // bits(dtype))
    given = random_array(dtype, 5, side, side)
    want = np.stack([zz(square.T).reshape(-1, 512) for square in given[1::2]], axis=1)
    data = np.concatenate([zz(square) for square in given])
    assert np.array_equal(loaded(squares, dtype, L0B, data, want.size, 1, 2, 2, 0, 1), raw(want))


@on_950
def test_a_square_is_gathered_from_spaced_fractals(loaded):
    fractals = random_array(np.uint8, 6, 16, 32)
    want = np.stack([np.concatenate(fractals[pair]).T for pair in ([1, 4], [2, 5])])
    assert np.array_equal(loaded(spaced_squares, np.uint8, L0B, raw(fractals), want.size), raw(want))


@pytest.mark.parametrize(("soc", "position", "unit"), [("ascend950", L1, 32), ("ascend910b", L0A, 512)])
def test_fill(loaded, position, unit):
    want = np.full((2, 4, unit // 2), 0x1234, np.uint16)
    want[:, 3] = UNTOUCHED * 0x101
    assert np.array_equal(loaded(fill, np.uint16, position, zero_bytes(32), want.nbytes, 3), raw(want))


def unfold(pixels):
    """With the kernel's filter. Returns the image as L1 holds it, and a row for each place of the filter."""
    planes = np.split(pixels, range(32 // pixels.itemsize, pixels.shape[2], 32 // pixels.itemsize), axis=2)
    columns = [
        np.pad(plane, [(0, 1), (1, 2), (0, 0)], constant_values=9)[y : y + 5, x : x + 8 : 2].reshape(20, -1)
        for plane in planes
        for y in (0, 2)
        for x in range(3)
    ]
    return np.concatenate([*map(raw, planes), zero_bytes(32)]), np.concatenate(columns, axis=1)


@pytest.mark.parametrize(("position", "transposes"), [(L0A, 0), (L0A, 1), (L0B, 0)])
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint16, 32), (np.uint16, 24), (np.uint32, 20)])
def test_an_image_is_unfolded(loaded, soc, dtype, channels, position, transposes):
    data, matrix = unfold(random_array(dtype, 6, 7, channels))
    start = matrix.shape[1] - 64
    part = matrix[3:19, start:].T if transposes or position == L0B else matrix[3:19, start:]
    want = (nz if position == L0B else left_layout(soc))(part)
    got = loaded(image, dtype, position, data, want.size, channels, 64, 16, start, 3, transposes, 0, 1, 0)
    assert np.array_equal(got, want)


def test_repeats_of_an_image_lie_side_by_side(loaded, soc):
    data, matrix = unfold(random_array(np.uint16, 6, 7, 32))
    want = left_layout(soc)(np.concatenate([matrix[:16, at : at + 32] for at in (0, 48, 96)], axis=1))
    assert np.array_equal(loaded(image, np.uint16, L0A, data, want.size, 32, 32, 16, 0, 0, 0, 3, 3, 1), want)


@on_910b
def test_an_image_wraps_at_the_boundary(loaded):
    matrix = random_array(np.uint16, 32, 16)
    want = zz(np.concatenate([matrix, matrix], axis=1))
    assert np.array_equal(loaded(wrapped_image, np.uint16, L0A, raw(grid(matrix)), want.size), want)


@pytest.mark.parametrize(
    ("soc", "snippet", "dtype", "position", "integers", "message"),
    [
        (
            "ascend950",
            plain,
            np.uint16,
            L1,
            [0, 1, 1, 0, 0, 0],
            "unsupported: LoadData's dst is in L1; it must be in L0A or L0B",
        ),
        (
            "ascend950",
            plain_from_global,
            np.uint16,
            L0A,
            [0, 1, 1, 0, 0, 0],
            "unsupported: Ascend950 has no path from GM to L0A",
        ),
        (
            "ascend950",
            plain,
            np.uint16,
            L0A,
            [1, 3, 1, 0, 0, 1],
            "out-of-range: LoadData's last fractal of src is -1; it must be 0 to 2147483647",
        ),
        (
            "ascend950",
            block,
            np.uint8,
            L0A,
            [0, 0, 1, 1, 1, 1, 1],
            "misaligned: LoadData's mStep is 1; to transpose uint8_t it must be a multiple of 2",
        ),
        (
            "ascend950",
            squares,
            np.uint16,
            L0A,
            [0, 1, 1, 0, 0],
            "unsupported: LoadDataWithTranspose's dst is in L0A; it must be in L0B",
        ),
        ("ascend950", fill, np.uint16, L0A, [1], "unsupported: Fill's dst is in L0A; it must be in L1"),
        ("ascend950", wrapped_image, np.uint16, L0A, [], "unsupported: Ascend950 has no SetLoadDataBoundary"),
        (
            "ascend910b",
            image,
            np.uint16,
            L0A,
            [16, 16, 16, 8, 0, 0, 0, 1, 0],
            "misaligned: LoadData's kStartPt is 8; for uint16_t it must be a multiple of 16",
        ),
    ],
)
def test_refused(refusal, snippet, dtype, position, integers, message):
    assert refusal(snippet, p=[code(dtype), position, *integers], x=zero_bytes(4096), z=zero_bytes(32)) == message

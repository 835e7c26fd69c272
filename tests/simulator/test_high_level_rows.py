"""The SoftMax family, normalisation and reductions."""

import numpy as np
import pytest
from formulas import tree_sum
from high_level import Calls, assert_rounded, fractal, normal
from numerics import DTYPES, blank, is_blank, random_bits
from snippets import on_950, switch

pytestmark = on_950
CALLS = Calls(
    "rows",
    """
    #define SHAPE SoftMaxTiling{}, {U(1), U(2), U(1), U(3)}
    #define FLASH SoftMaxTiling{}, true, {U(1), U(2), U(1), U(3)}
    constexpr SoftmaxConfig kCompact = {true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
    constexpr LayerNormConfig kNoBeta = {true};
    constexpr WelfordUpdateConfig kKeepsRest = true;
    constexpr CumSumConfig kDown = {false, false, true};
    constexpr CumSumConfig kTree = {true, false, false, CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY};
    """,
)
ROWS, COLUMNS, USED = 5, 48, 37
SHAPE = [ROWS, COLUMNS, USED]
CLOSE = {"units": 2, "floor": 1e-6}


def scores(dtype=np.float32, seed=0):
    """Rows that would overflow without their maximum, a masked one, and padding that would win."""
    x = normal((ROWS, COLUMNS), dtype, seed)
    x[0] += 1000
    x[1, 1:] = -np.inf
    x[:, USED:] = 2000
    return x, x[:, :USED].astype(float)


def softmax(x, earlier=-np.inf):
    largest = np.maximum(x.max(1, keepdims=True), earlier)
    exponentials = np.exp(x - largest)
    return exponentials, exponentials.sum(1, keepdims=True), largest


SOFTMAX = {
    "half": CALLS.add("SoftMax<half>(H(a), F(b), F(c), H(d), SHAPE);"),
    "float": CALLS.add("SoftMax<float>(F(a), F(b), F(c), F(d), SHAPE);"),
}
FRACTAL_SOFTMAX = CALLS.add("SoftMax<float, false, false, true>(F(a), F(b), F(c), F(d), SHAPE);")
TILED_SOFTMAX = CALLS.add("SoftMax(F(a), F(a), SoftMaxFlashV2TilingFunc({U(1), U(2)}, 4, 4, 1024));")
SHAPED_SOFTMAX = CALLS.add(
    "auto x = F(a); const uint32_t padded[] = {U(1), U(2)}, own[] = {U(1), U(3)};"
    "x.SetShapeInfo({2, padded, 2, own, DataFormat::ND}); SoftMax(x, x, SoftMaxTiling{});"
)
LOG_SOFTMAX = CALLS.add("LogSoftMax(F(a), F(b), F(c), F(d), LogSoftMaxTiling{}, {U(1), U(2), U(1), U(3)});")
SIMPLE_SOFTMAX = CALLS.add("SimpleSoftMax<float>(F(a), F(b), F(c), F(d), SHAPE);")


@pytest.mark.parametrize("element", SOFTMAX)
def test_softmax(run_every_level, element):
    x, used = scores(DTYPES[element])
    y, sums, largest = blank(x.shape, x.dtype), blank((ROWS, 8)), blank((ROWS, 8))
    SOFTMAX[element](run_every_level, y, sums, largest, x, p=SHAPE)
    exponentials, total, most = softmax(used)
    assert_rounded(y[:, :USED], exponentials / total)
    assert_rounded(sums, total)
    assert (largest == most).all()


def test_other_forms_of_softmax(run):
    x, used = scores()
    exponentials, total, _ = softmax(used)
    y, sums, largest = blank(x.shape), blank((ROWS, 8)), blank((ROWS, 8))
    FRACTAL_SOFTMAX(run, y, sums, largest, fractal(x), p=SHAPE)
    assert_rounded(y.reshape(-1, ROWS, 16).transpose(1, 0, 2).reshape(x.shape)[:, :USED], exponentials / total)
    SIMPLE_SOFTMAX(run, y, 2 * sums, largest, x, p=SHAPE)
    assert_rounded(y[:, :USED], exponentials / total / 2, units=2)
    LOG_SOFTMAX(run, y, sums, largest, x, p=SHAPE)
    with np.errstate(divide="ignore"):
        assert_rounded(y[:, :USED], np.log10(exponentials / total))
    SHAPED_SOFTMAX(run, x, p=SHAPE)
    assert_rounded(x[:, :USED], exponentials / total)
    x = normal((ROWS, COLUMNS))
    exponentials, total, _ = softmax(x.astype(float))
    TILED_SOFTMAX(run, x, p=SHAPE)
    assert_rounded(x, exponentials / total)


FLASH = CALLS.add("SoftmaxFlash<float>(F(a), F(b), F(c), F(a), F(d), F(b), F(c), FLASH);")
FLASH_V2 = CALLS.add("SoftmaxFlashV2<float, true>(F(a), F(b), F(c), F(a), F(d), F(b), F(c), SHAPE);")
COMPACT_FLASH_V2 = CALLS.add(
    "SoftmaxFlashV2<float, true, false, false, false, kCompact>(F(a), F(e), F(b), F(c), F(a), F(d), F(b), F(c), SHAPE);"
)


@pytest.mark.parametrize(("call", "copies"), [(FLASH, 8), (FLASH_V2, 8), (COMPACT_FLASH_V2, 1)])
def test_flash_goes_on_from_an_earlier_part(run, call, copies):
    x, used = scores()
    earlier = normal((ROWS, 20), seed=1, scale=6).astype(float)
    _, earlier_total, earlier_most = softmax(earlier)
    sums, largest = (np.repeat(each, copies, 1).astype(np.float32) for each in (earlier_total, earlier_most))
    factor, own = blank(sums.shape), blank(sums.shape)
    call(run, x, sums, largest, factor, own, p=SHAPE)
    exponentials, total, most = softmax(np.hstack([used, earlier]))
    assert (largest == most).all()
    assert_rounded(sums, total, units=2)
    assert_rounded(x[:, :USED], exponentials[:, :USED] / (total if call is FLASH else 1), units=2)
    assert_rounded(factor, np.exp(earlier_most - most) * (earlier_total / total if call is FLASH else 1), units=2)
    assert call is not COMPACT_FLASH_V2 or (own == used.max(1, keepdims=True)).all()


FLASH_V3 = [
    CALLS.add(
        f"SoftmaxFlashV3<half, float, {updates}>(H(a), F(b), F(c), F(d), H(a), H(e), F(b), F(c), F(d), "
        "SoftMaxTiling{}, {8, 512, 8, 512, 2});"
    )
    for updates in ("false", "true")
]


def test_two_steps_of_flash_v3_give_the_softmax_of_the_unshifted_rows(run):
    """Its input is what is left of each eighth of a row once 15/16 of that eighth's mean has been taken away."""
    shifted = normal((2, 8, 8, 64), np.float16, scale=1)
    original = shifted + 15 * shifted.astype(float).mean(3, keepdims=True)
    mean, sums, largest, factor = blank((8, 8)), blank((8, 8)), blank((8, 8)), blank((8, 16), np.float16)
    parts = shifted.reshape(2, 8, 512).copy()
    for call, part in zip(FLASH_V3, parts, strict=True):
        call(run, part, mean, sums, largest, factor)
    exponentials, total, _ = softmax(np.hstack(original.reshape(2, 8, 512)))
    result = np.hstack([parts[0] * factor[:, :1].astype(float), parts[1]]) / sums[:, :1]
    np.testing.assert_allclose(result, exponentials / total, rtol=2e-3, atol=1e-7)
    assert_rounded(mean, shifted.astype(float).mean((0, 2, 3))[:, None], **CLOSE)


SOFTMAX_GRAD = CALLS.add(
    "SoftmaxGrad(F(a), F(c), F(d), SoftMaxTiling{}, false, {U(1), U(2), U(1), U(3)});"
    "SoftmaxGradFront(F(b), F(c), F(d), SHAPE);"
)
ADJUST = CALLS.add("b.SetValue(0, AdjustSoftMaxRes(F(a), F(c), U(4), 0.25f, {U(1), U(2), U(1), U(2)}));")


def test_softmax_gradient(run):
    grad, y = normal((ROWS, COLUMNS)), normal((ROWS, COLUMNS), seed=1)
    dx, front = blank(y.shape), blank((ROWS, 8))
    SOFTMAX_GRAD(run, dx, front, grad, y, p=SHAPE)
    sums = (grad.astype(float) * y)[:, :USED].sum(1, keepdims=True)
    assert_rounded(front, sums)
    assert_rounded(dx, (grad - sums) * y)


@pytest.mark.parametrize(("bits", "rows"), [(0xFF800000, [1, 4]), (0x7F800000, [])])
def test_adjust_softmax(run, bits, rows):
    x, found = normal((ROWS, COLUMNS)), blank(1, np.uint8)
    expected = x.copy()
    expected[rows] = 0.25
    ADJUST(run, x, found, np.repeat(np.array([1, -np.inf, 0, 2, -np.inf], np.float32), 8), p=[*SHAPE, bits])
    assert (x.tolist(), found[0]) == (expected.tolist(), bool(rows))


def standardized(x, axes):
    x = x.astype(float)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.125), x.mean(axes), x.var(axes)


SEQUENCES = "{1, U(1), U(2), U(3)}"
NORMS = {
    "LayerNorm": CALLS.add(f"LayerNorm(F(a), F(b), F(c), F(d), F(e), F(f), 0.125f, LayerNormTiling{SEQUENCES});"),
    "DeepNorm": CALLS.add(f"DeepNorm(F(a), F(b), F(c), F(d), F(g), F(f), F(e), 3.0f, 0.125f, {SEQUENCES});"),
    "RmsNorm": CALLS.add(f"RmsNorm(F(a), F(d), F(e), 0.125f, {SEQUENCES});"),
    "rstd": CALLS.add(
        "LayerNorm<float, float, false, kNoBeta>(F(a), F(b), F(c), F(d), F(e), F(f), 0.125f, {U(1), U(3), U(2)}, {});"
    ),
    "Normalize": CALLS.add("Normalize(F(a), F(c), F(h), F(i), F(d), F(e), F(f), 0.125f, {U(1), U(3), U(2)});"),
}


@pytest.mark.parametrize("name", NORMS)
def test_rows_are_normalised(run_every_level, name):
    x, gx, gamma, beta = normal((ROWS, COLUMNS)), normal((ROWS, COLUMNS), seed=1), *normal((2, COLUMNS), seed=2)
    x[0], x[1] = 7, x[1] + 1e4
    used = (3 * x.astype(float) + gx if name == "DeepNorm" else x.astype(float))[:, :USED]
    unit, means, variances = standardized(used, 1)
    y, mean, spread, given = blank(x.shape), blank(ROWS), blank(ROWS), np.array([means, variances], np.float32)
    NORMS[name](run_every_level, y, mean, spread, x, gamma, beta, gx, *given, p=SHAPE)
    if name == "RmsNorm":
        return assert_rounded(y[:, :USED], used / np.sqrt((used**2).mean(1, keepdims=True) + 0.125) * gamma[:USED])
    if name == "Normalize":
        unit = (used - given[0, :, None]) / np.sqrt(given[1, :, None].astype(float) + 0.125)
    else:
        assert_rounded(mean, means)
    assert_rounded(y[:, :USED], unit * gamma[:USED] + (0 if name == "rstd" else beta[:USED]), **CLOSE)
    gives_rstd = name in ("rstd", "Normalize")
    assert is_blank(y[:, USED:]) == gives_rstd
    return assert_rounded(spread, (variances + 0.125) ** -0.5 if gives_rstd else variances)


BATCH_NORM = CALLS.add("BatchNorm(H(a), H(b), H(c), H(d), H(e), H(f), half(0.125), {5, 48});")
GROUP_NORM = CALLS.add("GroupNorm(F(a), F(b), F(c), F(d), F(e), F(f), 0.125f, {2, 6, 5, 3, 2, 8});")


def test_batch_norm(run):
    x, (gamma, beta) = normal((5, 48), np.float16), normal((2, 5, 1), np.float16, 1)
    y, mean, variance = blank(x.shape, x.dtype), blank(48, x.dtype), blank(48, x.dtype)
    BATCH_NORM(run, y, mean, variance, x, gamma, beta)
    unit, means, variances = standardized(x, 0)
    for actual, expected in ((y, unit * gamma + beta), (mean, means), (variance, variances)):
        assert_rounded(actual, expected)


def test_group_norm(run):
    x, (gamma, beta) = normal((2, 3, 2, 8)), normal((2, 3, 2, 1), seed=1)
    y, mean, variance = blank(x.shape), blank((2, 3)), blank((2, 3))
    GROUP_NORM(run, y, mean, variance, x, gamma, beta)
    unit, means, variances = standardized(x[..., :5], (2, 3))
    for actual, expected in ((y[..., :5], unit * gamma + beta), (mean, means), (variance, variances)):
        assert_rounded(actual, expected)


LAYER_NORM_GRAD = CALLS.add(
    "LayerNormGrad(F(a), F(b), F(c), F(d), F(e), F(f), F(g), 0.125f, {0, 1, 5, 8, 8});"
    "LayerNormGradBeta(F(h), F(i), F(b), F(c), {0, 1, 5, 8, 8});"
)


def test_layer_norm_gradients_match_finite_differences(run):
    x, dy, gamma = normal((5, 8)), normal((5, 8), seed=1), normal(8, seed=2)
    unit, means, variances = standardized(x, 1)
    dx, d_gamma, d_beta = blank(x.shape), blank(8), blank(8)
    statistics = (each.astype(np.float32) for each in (variances, means))
    LAYER_NORM_GRAD(run, dx, blank(x.shape), dy, x, *statistics, gamma, d_gamma, d_beta)

    def loss(step):
        return (standardized(x + step, 1)[0] * gamma * dy).sum(1)

    slopes = np.transpose([(loss(step) - loss(-step)) / 2e-5 for step in np.eye(8) * 1e-5])
    for actual, expected in ((dx, slopes), (d_gamma, (dy * unit).sum(0)), (d_beta, dy.sum(0))):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


WELFORD_UPDATE = CALLS.add(
    "WelfordUpdate<float, float, false, kKeepsRest>(F(a), F(b), F(a), F(b), F(c), {1, 16, U(1), 1.0f / U(2)});"
)
WELFORD_FINALIZE = [
    CALLS.add(
        f"WelfordFinalize(F(a), F(b), F(c), F(d), {counts}{{4, 16, 4, U(1), 3, 16 - U(1), 1.0f / 16, 1.0f / U(2)}});"
    )
    for counts in ("", "As<int32_t>(e), ")
]


@pytest.mark.parametrize("last", [16, 5])
@pytest.mark.parametrize("finalize", WELFORD_FINALIZE)
def test_welford_gives_the_mean_and_variance(run, finalize, last):
    x, (means, squares) = normal((4, 16)) + 10, np.zeros((2, 16), np.float32)
    for step, part in enumerate(x, 1):
        WELFORD_UPDATE(run, means, squares, part, p=[last if step == 4 else 16, step])
    samples, mean, variance = x.reshape(-1)[: 48 + last].astype(float), blank(1), blank(1)
    finalize(run, mean, variance, means, squares, 3 + (np.arange(16) < last).astype(np.int32), p=[last, samples.size])
    assert_rounded(np.concatenate([mean, variance]), [samples.mean(), samples.var()], units=8)


REDUCTIONS = {
    ("Sum", "float"): np.sum,
    ("Sum", "int64_t"): np.sum,
    ("Mean", "float"): np.mean,
    ("Prod", "float"): np.prod,
    ("Max", "half"): np.max,
    ("Max", "uint64_t"): np.max,
    ("Min", "float"): np.min,
    ("Min", "int8_t"): np.min,
    ("Any", "uint8_t"): np.any,
    ("All", "float"): np.all,
}
REDUCE = {
    (kind, element): CALLS.add(
        f"using T = {element}; const uint32_t shape[] = {{9, 5}};"
        + switch(
            "p[1]",
            [f"Reduce{kind}<T, Pattern::Reduce::{axes}>(As<T>(a), As<T>(b), shape, p[2]);" for axes in ("RA", "AR")],
        )
    )
    for kind, element in REDUCTIONS
}


@pytest.mark.parametrize("padded", [True, False])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("kind", "element"), REDUCTIONS)
def test_reductions(run_every_level, kind, element, axis, padded):
    dtype = DTYPES[element]
    shape = (9, -(-5 * dtype.itemsize // 32) * 32 // dtype.itemsize if padded else 5)
    x = normal(shape, dtype) if dtype.kind == "f" else random_bits(dtype, 9 * shape[1]).reshape(shape)
    if kind in ("Any", "All"):
        x = ((normal(shape) > 3) == (kind == "Any")).astype(dtype)
    elif dtype.kind == "f":
        x[0, 0], x[2, 1] = np.nan, np.inf
    y = blank((5, 9)[axis] + 1, dtype)
    REDUCE[kind, element](run_every_level, y, x, p=[axis, padded])
    if dtype.kind == "f":
        assert_rounded(y[:-1], REDUCTIONS[kind, element](x[:, :5].astype(float), axis))
    else:
        assert y[:-1].tolist() == REDUCTIONS[kind, element](x[:, :5], axis).tolist()
    assert is_blank(y[-1:])


SUM = CALLS.add("Sum(H(a), H(c), {U(1), U(2), U(3)}); Mean<half, float>(H(b), H(c), {U(1), U(2), U(3)});")
XOR_SUM = CALLS.add("ReduceXorSum(As<int16_t>(a), As<int16_t>(b), As<int16_t>(c), 3);")
CUMSUM = CALLS.add(
    "CumSum(F(a), F(b), F(c), {5, 24}); CumSum<float, kDown>(F(d), F(e), F(c), {5, 24});"
    "CumSum<float, kTree>(F(f), F(g), F(c), {5, 24});"
)


def test_sum_rounds_at_every_node_and_a_wide_mean_does_not_overflow(run):
    x = normal((ROWS, COLUMNS), np.float16)
    x[0] = 60000
    sums, means = blank(ROWS, x.dtype), blank(ROWS, x.dtype)
    SUM(run, sums, means, x, p=SHAPE)
    assert sums.tolist() == tree_sum(x[:, :USED].T).tolist()
    assert_rounded(means, x[:, :USED].astype(float).mean(1))


@pytest.mark.parametrize(("values", "total"), [([5, -9, 3], -4), ([30000] * 3, 32767), ([-30000] * 3, -32768)])
def test_xor_sum_saturates(run, values, total):
    y = blank(1, np.int16)
    XOR_SUM(run, y, np.array(values, np.int16), np.array([1, 1, 1], np.int16))
    assert y[0] == total


def test_running_sums(run):
    x = normal((5, 24))
    along, along_last, down, down_last, tree, unwanted = (blank(shape) for shape in [x.shape, 24] * 3)
    CUMSUM(run, along, along_last, x, down, down_last, tree, unwanted)
    assert (along.tolist(), down.tolist()) == (x.cumsum(1).tolist(), x.cumsum(0).tolist())
    assert (along_last.tolist(), down_last.tolist()) == (along[-1].tolist(), down[-1].tolist())
    assert_rounded(tree, x.astype(float).cumsum(1), floor=1e-5)
    assert (tree[:, 3] == (x[:, 0] + x[:, 1]) + (x[:, 2] + x[:, 3])).all()
    assert is_blank(unwanted)

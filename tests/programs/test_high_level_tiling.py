"""The host's side of the high-level API."""

import itertools
from pathlib import Path

import numpy as np
import pytest

from opkiln.runtime import open_operators

PRELUDE = """
#include <cstdio>
#include "adv_api/math/sin_tiling.h"
#include "tiling/sort/sort_tiling_intf.h"
using namespace AscendC;
ge::Shape Of(std::vector<int64_t> dims) { return ge::Shape(dims); }
template <typename... Values>
void Show(Values... values) { (std::printf("%g ", static_cast<double>(values)), ...); std::puts(""); }
int main() {
    const auto& soc = *platform_ascendc::PlatformAscendCManager::GetInstance();
    const ge::Shape rows = Of({6, 50}), batch = Of({2, 3, 50});
    uint32_t a = 0, b = 0;
"""
# Each leaves the largest and the least size, or the copies and the extra bytes, in `a` and `b`.
SIZES = {
    "GetAtanMaxMinTmpSize(Of({4, 250}), 2, false, a, b)": (24000, 3072),
    "GetAtanMaxMinTmpSize(Of({3}), 4, false, a, b)": (1280, 1280),
    "GetAtanTmpBufferFactorSize(4, a, b)": (5, 0),
    "GetExpMaxMinTmpSize(Of({100}), 4, true, a, b)": (800, 512),
    "GetRoundMaxMinTmpSize(soc, Of({1000}), 2, false, a, b)": (4000, 512),
    "GetSinMaxMinTmpSize(Of({1000}), 4, false, a, b)": (0, 0),
    "GetSinMaxMinTmpSize({SinAlgo::RADIAN_REDUCTION}, Of({64}), 4, false, a, b)": (544, 544),
    "GetPowerMaxMinTmpSize(Of({1}), Of({64}), false, 2, false, a, b)": (768, 768),
    "GetPowerTmpBufferFactorSize(true, true, true, 4, a, b)": (0, 0),
    "GetGeluMaxMinTmpSize(Of({1000}), 4, a, b)": (12000, 768),
    "GetLayerNormMaxMinTmpSize(Of({2, 3, 64, 60}), 2, false, a, b)": (1536, 32),
    "GetReduceSumMaxMinTmpSize(Of({3, 200}), ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)": (1536, 1536),
    "GetReduceMaxMaxMinTmpSize(Of({8, 20}), ge::DT_FLOAT16, ReducePattern::RA, true, false, a, b)": (256, 256),
    "GetReduceMaxMaxMinTmpSize(Of({8, 20}), ge::DT_FLOAT16, ReducePattern::RA, true, true, a, b)": (0, 0),
    "GetSumMaxMinTmpSize(1000, 4, false, a, b)": (64, 64),
    "GetSortMaxMinTmpSize(Of({50}), ge::DT_FLOAT, ge::DT_UINT32, false, {{}, false, false, true}, a, b)": (1472, 1472),
    "a = GetSortTmpSize(soc, 96, 2), b = GetConcatTmpSize(soc, 96, 2)": (768, 0),
    "GetDropOutMaxMinTmpSize(Of({4, 256}), 4, false, a, b)": (4096, 256),
}
# The copies of its source that a lanewise call takes, for half and for float. A slice of a copy is 256 bytes.
COPIES = {
    (0, 0): "Log Log10 Hypot Clamp Cos Sin",
    (1, 1): "Sigmoid Xor",
    (2, 0): "Floor Log2",
    (2, 1): "Acosh Ceil Trunc",
    (3, 3): "Asinh Sign",
    (4, 0): "Frac GeGLU",
    (4, 1): "Atanh Sinh Tanh Axpy",
    (6, 0): "ReGlu",
    (6, 2): "Acos Asin Cosh",
    (8, 1): "Fmod",
    (8, 3): "Erf Exp",
    (10, 4): "Tan",
    (13, 8): "Lgamma",
    (16, 7): "Digamma Erfc",
}
COPIES_BY_PLATFORM = {
    (0, 0): "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Fma IsInf IsNan LogicalAnd LogicalAnds LogicalNot LogicalOr "
    "LogicalOrs LogicalXor Rint Where",
    (2, 0): "Round",
    (4, 2): "SinCos",
}
for first, table in (("", COPIES), ("soc, ", COPIES_BY_PLATFORM)):
    for both, names in table.items():
        for name, (size, copies) in itertools.product(names.split(), zip((2, 4), both, strict=True)):
            whole = f"Get{name}MaxMinTmpSize({first}Of({{1000}}), {size}, false, a, b)"
            SIZES[whole] = (copies * 1000 * size, copies * 256)
            SIZES[f"Get{name}TmpBufferFactorSize({first}{size}, a, b)"] = (copies, 0)

# Each is given 6 rows of 50 elements, as `rows`, or as `batch` with two leading axes.
QUERIES = {
    # All of the source as floats, or one repeat.
    (1200, 256): [
        "CumSum(rows, 2, true, false, a, b)",
        "BatchNorm(batch, batch, 2, false, a, b)",
        "GroupNorm(batch, 2, false, 1, a, b)",
        "WelfordUpdate(rows, 2, 4, false, true, a, b)",
        "WelfordFinalize(rows, 4, false, a, b)",
        "ReduceXorSum(rows, 2, false, a, b)",
        "Pad(rows, 2, a, b)",
        "UnPad(soc, rows, 2, a, b)",
        "TransData(soc, rows, Of({9}), ge::DT_FLOAT16, {DataFormat::NCDHW, DataFormat::NDC1HWC0}, a, b)",
        "TransData(soc, Of({9}), rows, ge::DT_FLOAT16, {DataFormat::NDC1HWC0, DataFormat::NCDHW}, a, b)",
        *(f"{name}(Of({{1}}), Of({{1}}), 2, rows, 1, false, a, b)" for name in ("Select", "SelectWithBytesMask")),
        *(f"{name}(rows, 2, a, b)" for name in ("AscendQuant", "Quantize", "AscendDequant", "Dequantize")),
        *(f"{name}(rows, rows, 0, ge::DT_INT8, ge::DT_BF16, a, b)" for name in ("AscendAntiQuant", "AntiQuantize")),
    ],
    # Every row as floats in whole blocks, or one block.
    (1344, 32): [
        "SoftMaxFlashV3(rows, 2, 4, a, b, false)",
        "LayerNorm(rows, 2, false, true, false, a, b)",
        "LayerNormGrad(batch, 2, false, a, b)",
        "LayerNormGradBeta(batch, 2, false, a, b)",
        "Normalize(rows, 2, 2, false, true, false, a, b)",
        "RmsNorm(batch, 2, a, b)",
        "DeepNorm(batch, 2, false, false, a, b)",
    ],
    (0, 0): [
        "Transpose(rows, 2, 7, a, b)",
        "ConfusionTranspose(rows, 2, 7, a, b)",
        "Arange(a, b)",
        "ArithProgression(a, b)",
        "BroadCast(soc, Of({6, 1}), rows, 2, false, a, b)",
        "AntiQuantize(rows, rows, false, ge::DT_INT8, ge::DT_FLOAT16, a, b)",
        "ReduceMean(rows, ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)",
    ],
    (32, 32): ["Mean(50, 2, 4, false, a, b)"],
    (192, 192): [
        f"Reduce{kind}(rows, ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)" for kind in ("Min", "Any", "All")
    ],
    (576, 576): ["ReduceProd(rows, ge::DT_FLOAT, ReducePattern::AR, true, false, a, b)"],
    (1024, 1024): ["ReduceSum(Of({300}), ge::DT_FLOAT, ReducePattern::R, true, false, a, b)"],
    (400, 400): ["TopK(soc, 50, 6, false, false, TopKMode::TOPK_NORMAL, true, 4, a, b)"],
    (2400, 2400): ["TopK(50, 6, 4, false, false, TopKMode::TOPK_NSMALL, true, ge::DT_FLOAT, {}, a, b)"],
    (3600, 1536): ["SwiGLU(rows, 2, a, b, false)"],
}
SIZES |= {"Get" + call.replace("(", "MaxMinTmpSize(", 1): sizes for sizes, calls in QUERIES.items() for call in calls}
ONE_END_EACH = {
    "Gelu(rows, 4)": (3600, 768),
    "DropOut(rows, 2, false)": (1200, 256),
    "Select(rows, rows, 2, rows, 1, false)": (1200, 256),
    "SelectWithBytesMask(rows, rows, 2, rows, 1, false)": (1200, 256),
    "AscendAntiQuant(rows, rows, false, ge::DT_INT8, ge::DT_BF16)": (1200, 256),
    "SoftMax(rows, 2, false)": (1344, 32),
    "LogSoftMax(rows, 2, false)": (1344, 32),
    "SoftMaxFlash(rows, 2, false, false)": (1344, 32),
    "SoftMaxGrad(rows, 2, false, false)": (1344, 32),
    "SoftMaxFlashV2(rows, 2, 4, false)": (1344, 32),
}
for call, sizes in ONE_END_EACH.items():
    SIZES[f"a = Get{call.replace('(', 'MaxTmpSize(', 1)}, b = Get{call.replace('(', 'MinTmpSize(', 1)}"] = sizes
SIZES |= {
    "GetSiluTmpSize(rows, 2, false, a, b)": (0, 0),
    "GetSwishTmpSize(rows, 2, false, a, b)": (0, 0),
    "GetSwiGLUTmpBufferFactorSize(2, a, b)": (6, 0),
    "GetMeanTmpBufferFactorSize(2, a, b)": (1, 0),
    "GetAscendQuantTmpBufferFactorSize(a, b)": (2, 0),
    "GetQuantizeTmpBufferFactorSize(a, b)": (2, 0),
    "GetAscendDequantTmpBufferFactorSize(rows, a, b)": (1, 0),
    "GetDequantizeTmpBufferFactorSize(rows, a, b)": (1, 0),
    "GetAntiQuantizeTmpBufferFactorSize(rows, rows, ge::DT_INT8, ge::DT_BF16, a, b)": (4, 0),
    "GetAscendAntiQuantTmpBufferFactorSize(rows, rows, false, ge::DT_INT8, ge::DT_FLOAT16, a, b)": (0, 0),
    "{ tiling::SoftMaxTiling t; t.splitM = 8, t.srcK = 128; a = IsBasicBlockInSoftMax(t), ++t.tailM, "
    "b = IsBasicBlockInSoftMax(t); }": (1, 0),
}
# The struct, the call that fills `t`, and its fields.
TILINGS = [
    ("SoftMax", "SoftMaxTilingFunc(Of({2, 5, 64}), 2, 1024, t)", {"srcM": 10, "outMaxK": 16, "splitM": 4, "tailM": 2}),
    ("SoftMax", "SoftMaxFlashV2TilingFunc(Of({8, 64}), 2, 4, 0, t, true, false, true)", {"srcK": 64, "reduceK": 1}),
    ("SoftMax", "SoftMaxFlashTilingFunc(rows, 4, 1024, t)", {"srcM": 6, "srcK": 50, "outMaxK": 8}),
    ("SoftMax", "SoftMaxGradTilingFunc(rows, 2, 1024, t)", {"srcM": 6, "srcK": 50, "outMaxK": 16}),
    ("SoftMax", "SoftMaxFlashV3TilingFunc(rows, 2, 4, 1024, t, false)", {"srcM": 6, "srcK": 50, "outMaxK": 8}),
    ("ConfusionTranspose", "GetConfusionTransposeTilingInfo(batch, 0, 2, 1, t)", {"param1": 2, "param3": 50}),
    ("ConfusionTranspose", "GetConfusionTransposeOnlyTilingInfo(rows, 0, 2, t)", {"param2": 6, "param3": 50}),
    ("LogSoftMax", "LogSoftMaxTilingFunc(Of({3, 8}), 4, 1024, t)", {"srcSize": 24, "rangeM": 1}),
    (
        "LayerNorm",
        "GetLayerNormNDTilingInfo(Of({2, 3, 64, 60}), 0, 4, false, t)",
        {"sLength": 3, "originalHLength": 60},
    ),
    ("LayerNormSeparate", "GetLayerNormNDTilingInfo(Of({2, 9}), 0, 4, false, true, t)", {"aLength": 2, "rLength": 9}),
    ("LayerNormGrad", "GetLayerNormGradNDTilingInfo(Of({2, 3, 8, 8}), 0, 4, false, t)", {"bLength": 2, "hLength": 8}),
    ("LayerNormGradBeta", "GetLayerNormGradBetaNDTilingInfo(Of({2, 3, 8, 8}), 0, 4, false, t)", {"bshLength": 48}),
    ("RmsNorm", "GetRmsNormTilingInfo(Of({1, 2, 8}), Of({1, 2, 4}), 32, 4, t)", {"reciprocalOfHLength": 0.25}),
    ("DeepNorm", "GetDeepNormTilingInfo(Of({1, 2, 8}), Of({1, 2, 7}), 32, 4, 0, 0, t)", {"originalHLength": 7}),
    ("BatchNorm", "GetBatchNormNDTilingInfo(Of({8, 2, 8}), Of({5, 2, 8}), 256, 4, 0, t)", {"originalBLength": 5}),
    (
        "GroupNorm",
        "GetGroupNormNDTilingInfo(Of({2, 6, 3, 3}), 0, 4, false, 3, t)",
        {"d": 2, "hw": 9, "hwAlignSize": 16},
    ),
    ("Topk", "TopKTilingFunc(soc, 64, 3, 9, 4, false, TopKMode::TOPK_NORMAL, true, t)", {"kAlignFourBytes": 16}),
    ("Pad", "PadTilingFunc(Of({4, 16}), Of({4, 14}), 0, 2, t)", {"srcHeight": 4, "srcWidth": 16, "srcOriWidth": 14}),
    ("UnPad", "UnPadTilingFunc(Of({4, 16}), 0, 2, t)", {"srcHeight": 4, "srcWidth": 16}),
    (
        "ConfusionTranspose",
        "GetTransposeTilingInfo(Of({16, 32}), 0, 2, 7, t)",
        {"param1": 1, "param2": 16, "param3": 32},
    ),
]
FAULTS = {
    "GetReduceSumMaxMinTmpSize(batch, ge::DT_FLOAT, ReducePattern::ARA, true, false, a, b)": "take AR and RA",
    "GetSortMaxMinTmpSize(rows, ge::DT_BOOL, ge::DT_UINT32, false, {}, a, b)": "Sort does not take values of DT_BOOL",
    "GetAtanMaxMinTmpSize(Of({4, -1}), 2, false, a, b)": "shape is -1; it must not be negative",
    "GetLayerNormMaxMinTmpSize(Of({4, 8}), 2, false, a, b)": "shape has 2 axes; it needs at least 3",
    "optiling::ConfusionTransposeTiling t; GetTransposeTilingInfo(Of({2, 1, 1, 16, 16}), 0, 2, 1, t)": (
        "shape has 5 axes; it may have at most 4"
    ),
    "GetAtanMaxMinTmpSize(Of({1 << 30}), 4, false, a, b)": "size comes to 21474836480; the limit is 4294967295",
}


@pytest.fixture(scope="module")
def answers(build_program, build_dir):
    lines = [f"a = b = 7; {call}; Show(a, b);" for call in SIZES]
    for name, call, fields in TILINGS:
        lines.append(
            f"{{ optiling::{name}Tiling t; {call}; Show({', '.join(f't.get_{each}()' for each in fields)}); }}"
        )
    source = build_dir / "size_queries.cpp"
    source.write_text(PRELUDE + "\n".join([*lines, *(f"{call};" for call in FAULTS), "}"]))
    return build_program(source)()


def test_sizes_and_tilings(answers):
    found = [tuple(map(float, line.split())) for line in answers.stdout.splitlines()]
    expected = SIZES | {call: tuple(fields.values()) for _, call, fields in TILINGS}
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize("message", FAULTS.values())
def test_a_bad_shape_is_reported(answers, message):
    assert message in answers.stderr


def test_a_tiling_struct_travels_from_host_to_kernel(build_ops):
    ops = open_operators(build_ops(["tiled_softmax"], root=Path(__file__).parent / "ops"), "ascend950")
    x = np.linspace(-4, 4, 3 * 16, dtype=np.float32).reshape(3, 16)
    np.testing.assert_allclose(ops.tiled_softmax(x), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-6)

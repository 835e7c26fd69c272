"""The host's side of the high-level API."""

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
# The struct, the call that fills `t`, and its fields.
TILINGS = [
    ("SoftMax", "SoftMaxTilingFunc(Of({2, 5, 64}), 2, 1024, t)", {"srcM": 10, "outMaxK": 16, "splitM": 4, "tailM": 2}),
    ("SoftMax", "SoftMaxFlashV2TilingFunc(Of({8, 64}), 2, 4, 0, t, true, false, true)", {"srcK": 64, "reduceK": 1}),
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
    "GetAtanMaxMinTmpSize(Of({4, -1}), 2, false, a, b)": "shape is -1; it must not be negative",
    "GetLayerNormMaxMinTmpSize(Of({4, 8}), 2, false, a, b)": "shape has 2 axes; it needs at least 3",
    "GetAtanMaxMinTmpSize(Of({1 << 30}), 4, false, a, b)": "size comes to 21474836480; the limit is 4294967295",
}


@pytest.fixture(scope="module")
def answers(build_program, build_dir):
    lines = [f"{call}; Show(a, b);" for call in SIZES]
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

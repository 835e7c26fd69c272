// The 2D forms of LoadData, which move whole fractals.
#include "instructions/fractals.h"
#include "opkiln/engine/cube_loads.h"

namespace opkiln::sim {
namespace {

using namespace types;

// Where the fractals of a load lie, counted in fractals. Each repeat moves `pieces` of them.
struct Spacing {
    Footprint Of(uint64_t repeats, uint64_t pieces) const {
        return Footprint::Pieces(repeats * pieces * kFractalBytes, pieces * kFractalBytes,
                                 static_cast<uint64_t>(std::abs(repeatStride)) * kFractalBytes, kFractalBytes,
                                 pieceStride * kFractalBytes);
    }

    uint64_t start;
    int64_t repeatStride;
    uint64_t pieceStride = 1;
};

// The fractals that make a square, which is the least that can be transposed.
uint64_t FractalsPerSquare(uint32_t bits) { return bits == 32 ? 2 : 16 / bits; }

// Those of 32-bit elements stand side by side, and the others one above the other.
void TransposeSquare(uint8_t* dst, const uint8_t* src, uint32_t bits) {
    const uint64_t side = 8 * kBlockBytes / bits;
    if (bits != 32) return TransposeElements(dst, kBlockBytes, src, kBlockBytes, side, side, bits);
    for (const uint64_t quarter : {0, 1, 2, 3}) {
        const uint64_t mirrored = quarter / 2 + quarter % 2 * 2;
        TransposeElements(dst + mirrored * kFractalBytes / 2, kBlockBytes, src + quarter * kFractalBytes / 2,
                          kBlockBytes, side, side, bits);
    }
}

// With `transposes`, each repeat is a square.
template <typename Source>
void Move(const Instruction& call, const LocalRef& dst, Spacing to, const Source& src, Spacing from, uint64_t repeats,
          uint64_t pieces, bool transposes) {
    if (repeats * pieces == 0) return;
    if (from.repeatStride < 0 && repeats > 1) {
        call.RequireRange("last fractal of src",
                          static_cast<int64_t>(from.start) + static_cast<int64_t>(repeats - 1) * from.repeatStride, 0,
                          INT32_MAX);
        for (; repeats > 0; --repeats, to.start += static_cast<uint64_t>(to.repeatStride),
                            from.start += static_cast<uint64_t>(from.repeatStride))
            Move(call, dst, to, src, from, 1, pieces, transposes);
        return;
    }
    const ScratchScope scope{call.core};
    Bytes bytes = ReadStep(call, "src", From(src, from.start * kFractalBytes), from.Of(repeats, pieces));
    if (transposes) {
        const uint64_t square = pieces * kFractalBytes;
        const Bytes given = std::exchange(bytes, ScratchLike(call.core, bytes, repeats * square));
        MoveBoth(bytes, given, [&](uint8_t* turned, const uint8_t* plain) {
            for (uint64_t at = 0; at < repeats * square; at += square)
                TransposeSquare(turned + at, plain + at, BitsOf(dst.dtype));
        });
    }
    WriteStep(call, From(dst, to.start * kFractalBytes), to.Of(repeats, pieces), bytes);
}

template <typename Source>
constexpr Pipe kPipeFrom = std::is_same_v<Source, GlobalRef> ? Pipe::MTE2 : Pipe::MTE1;

// These are false if the core skips the call.
bool Begins(const Instruction& call, const LocalRef& dst, const LocalRef& src, bool) {
    if (!call.IsFor(CoreKind::Cube)) return false;
    RequirePlace(call, "src", src, {OPKILN_MEMORY_L1});
    RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L0A, OPKILN_MEMORY_L0B});
    RequireType(call, dst.dtype, support::kLoadFractals);
    return true;
}

bool Begins(const Instruction& call, const LocalRef& dst, const GlobalRef&, bool transposes) {
    RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1, OPKILN_MEMORY_L0A, OPKILN_MEMORY_L0B});
    if (transposes) call.core.Fail(rules::kUnsupported, call.site, "LoadData does not transpose from global memory");
    return TakesPath(call, OPKILN_MEMORY_GM, dst);
}

int64_t Directed(uint64_t stride, uint8_t addrMode) { return (addrMode != 0 ? -1 : 1) * static_cast<int64_t>(stride); }

void LoadSquares(const LocalRef& dst, const LocalRef& src, const LoadData2dTransposeParamsV2& params, uint64_t srcUnit,
                 Site site) {
    const Instruction call("LoadDataWithTranspose", Pipe::MTE1, site);
    if (!Begins(call, dst, src, true)) return;
    if (call.core.arch != 2201 || dst.dtype == DType::I4) RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L0B});
    Move(call, dst, {0, params.dstGap + 1, params.dstFracGap + 1u}, src,
         {params.startIndex * srcUnit, Directed(params.srcStride * srcUnit, params.addrMode), params.srcFracGap + 1u},
         params.repeatTimes, FractalsPerSquare(BitsOf(dst.dtype)), true);
}

}  // namespace

template <typename Source>
void LoadFractals(const LocalRef& dst, const Source& src, const LoadData2DParams& params, Site site) {
    const Instruction call("LoadData", kPipeFrom<Source>, site);
    if (!Begins(call, dst, src, params.ifTranspose)) return;
    constexpr uint32_t kTransposed = kInt16s | F16 | BF16;
    if (params.ifTranspose) RequireType(call, dst.dtype, {kTransposed, kTransposed});
    Move(call, dst, {0, params.dstGap + 1}, src, {params.startIndex, Directed(params.srcStride, params.addrMode)},
         params.repeatTimes, 1, params.ifTranspose);
}

template <typename Source>
void LoadFractals(const LocalRef& dst, const Source& src, const LoadData2DParamsV2& params, Site site) {
    const Instruction call("LoadData", kPipeFrom<Source>, site);
    if (!Begins(call, dst, src, false)) return;
    call.RequireRange("mStep", params.mStep, 0, UINT8_MAX);
    call.RequireRange("kStep", params.kStep, 0, UINT8_MAX);
    const int64_t stride = params.srcStride;
    const auto distance = static_cast<uint64_t>(std::abs(stride));
    const uint64_t start = params.kStartPosition * distance + params.mStartPosition;
    if (!params.ifTranspose || call.pipe == Pipe::MTE2)
        return Move(call, dst, {0, params.dstStride}, src, {start, stride}, params.kStep, params.mStep, false);
    const uint32_t bits = BitsOf(dst.dtype);
    const uint64_t pieces = FractalsPerSquare(bits);
    if ((bits == 32 ? params.kStep : params.mStep) % pieces != 0) {
        call.core.Fail(rules::kPartSquare, site, "%s's %s is %u; to transpose %s it must be a multiple of %lu",
                       call.name, bits == 32 ? "kStep" : "mStep", bits == 32 ? params.kStep : params.mStep,
                       NameOf(dst.dtype), pieces);
    }
    if (bits == 32) call.RequireRange("srcStride, to transpose 32-bit elements,", stride, 0, INT32_MAX);
    // Each row of squares becomes a column of them.
    for (uint64_t m = 0; m < params.mStep; m += bits == 32 ? 1 : pieces) {
        if (bits == 32) {
            Move(call, dst, {2 * m * params.dstStride, 1, params.dstStride}, src, {start + m, 2 * stride, distance},
                 params.kStep / 2, pieces, true);
        } else {
            Move(call, dst, {m / pieces * params.dstStride, static_cast<int64_t>(pieces)}, src, {start + m, stride},
                 params.kStep, pieces, true);
        }
    }
}

template void LoadFractals(const LocalRef&, const LocalRef&, const LoadData2DParams&, Site);
template void LoadFractals(const LocalRef&, const GlobalRef&, const LoadData2DParams&, Site);
template void LoadFractals(const LocalRef&, const LocalRef&, const LoadData2DParamsV2&, Site);
template void LoadFractals(const LocalRef&, const GlobalRef&, const LoadData2DParamsV2&, Site);

void LoadTransposed(const LocalRef& dst, const LocalRef& src, const LoadData2dTransposeParams& params, Site site) {
    LoadSquares(
        dst, src,
        {params.startIndex, params.repeatTimes, params.srcStride, params.dstGap, params.dstFracGap, 0, params.addrMode},
        FractalsPerSquare(BitsOf(dst.dtype)), site);
}

void LoadTransposed(const LocalRef& dst, const LocalRef& src, const LoadData2dTransposeParamsV2& params, Site site) {
    if (BitsOf(dst.dtype) == 32) {
        Core::Enter(site).Fail(rules::kUnsupported, site,
                               "LoadData2dTransposeParamsV2 is not simulated for 32-bit elements");
    }
    LoadSquares(dst, src, params, 1, site);
}

void LoadScales(const LocalRef& matrix, const LocalRef& src, const LoadData2DMxParams& params, Site site) {
    const Instruction call("LoadData", Pipe::MTE1, site);
    if (!call.IsFor(CoreKind::Cube) || params.xStep == 0 || params.yStep == 0) return;
    RequirePlace(call, "srcMx", src, {OPKILN_MEMORY_L1});
    RequireType(call, src.dtype, {kNone, E8M0});
    const auto rows = [&](uint64_t stride) {
        return Footprint::Rows(params.xStep, params.yStep * kBlockBytes, stride * kBlockBytes);
    };
    const uint64_t start = uint64_t{params.xStartPosition} * params.srcStride + params.yStartPosition;
    WriteStep(call, AnnexOf(call.core, matrix, kScaleRatio), rows(params.dstStride),
              ReadStep(call, "srcMx", From(src, start * kBlockBytes), rows(params.srcStride)));
}

void LoadSparse(const LocalRef& matrix, const LocalRef& src, const LocalRef& indices, const LoadData2DParams& params,
                Site site) {
    const Instruction call("LoadDataWithSparse", Pipe::MTE1, site);
    if (!Begins(call, matrix, src, false) || params.repeatTimes == 0) return;
    RequireType(call, matrix.dtype, support::kMmadWithSparse);
    RequirePlace(call, "dst", matrix, {OPKILN_MEMORY_L0B});
    RequirePlace(call, "idx", indices, {OPKILN_MEMORY_L1});
    Move(call, matrix, {0, 1}, src, {params.startIndex, 1}, params.repeatTimes, 1, false);
    constexpr uint64_t kIndexBytes = kFractalBytes / kIndexRatio;
    const Footprint footprint = Footprint::Contiguous(params.repeatTimes * kIndexBytes);
    WriteStep(call, AnnexOf(call.core, matrix, kIndexRatio), footprint,
              ReadStep(call, "idx", From(indices, params.startIndex * kIndexBytes), footprint));
}

}  // namespace opkiln::sim

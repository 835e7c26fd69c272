#include "opkiln/engine/transpose.h"

#include <cstring>

#include "instructions/places.h"
#include "instructions/rows.h"
#include "instructions/support.h"

namespace opkiln::sim {
namespace {

constexpr uint64_t kSide = 16;
constexpr int64_t kLongestAxis = 4095;

void TransposeMatrices(Instruction& transpose, const LocalRef& dst, const LocalRef& src, uint64_t matrices,
                       uint64_t rows, uint64_t columns, Overlap overlap) {
    const uint32_t elementBytes = BitsOf(src.dtype) / 8;
    const uint64_t matrixBytes = rows * columns * elementBytes;
    const Footprint all = Footprint::Contiguous(matrices * matrixBytes);
    const Operand& source = transpose.Read("src", src, all);
    Operand& result = transpose.Write("dst", dst, all, overlap);
    const auto move = [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t at = 0; at < all.bytes; at += matrixBytes)
            TransposeElements(to + at, rows * elementBytes, from + at, columns * elementBytes, rows, columns,
                              8 * elementBytes);
    };
    if (source.undefined != nullptr) move(result.undefined, source.undefined);
    move(result.data, source.data);
}

void TransposeChannels(Instruction& transpose, const LocalRef& dst, const LocalRef& src, const LocalRef& temporary,
                       const TransposeShape& shape) {
    RequireType(transpose, src.dtype, support::kTransposeChannels);
    const uint64_t channels = shape.cSize, pixels = uint64_t{shape.hSize} * shape.wSize;
    const uint32_t elementBytes = BitsOf(src.dtype) / 8;
    transpose.RequireRange("cSize", shape.cSize, 0, kLongestAxis);
    transpose.RequireRange("hSize * wSize", static_cast<int64_t>(pixels), 0, kLongestAxis);
    if (shape.nSize * channels * pixels == 0) return;
    if (pixels * elementBytes % kBlockBytes != 0) {
        transpose.core.Fail(rules::kOddPlane, transpose.site,
                            "Transpose's hSize * wSize is %lu; it must be a multiple of %u", pixels,
                            kBlockBytes / elementBytes);
    }
    const bool toLast = shape.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    TransposeMatrices(transpose, dst, src, shape.nSize, toLast ? channels : pixels, toLast ? pixels : channels,
                      Overlap::Never);
    const uint64_t tileBytes = (elementBytes == 1 ? 2 * kSide : kSide) * kBlockBytes;
    const uint64_t bytes = (toLast ? channels + 2 : 2 * channels + 1) * tileBytes;
    transpose.Spoil("sharedTmpBuffer", temporary, Footprint::Contiguous(bytes), Overlap::Never);
}

// The same part of one listed block, in every repeat.
struct ListedBlock {
    ListedBlock(const BlockListParams& params, uint64_t stride, bool highHalf, uint32_t elementBytes)
        // A single repeat is moved on by the stride.
        : start(params.repeatTimes == 1 ? stride * kBlockBytes : 0),
          bytes(elementBytes == 1 ? kBlockBytes / 2 : kBlockBytes),
          within(highHalf ? kBlockBytes - bytes : 0),
          footprint(Footprint::Rows(params.repeatTimes, kBlockBytes, stride * kBlockBytes)) {
        if (bytes != kBlockBytes) footprint = footprint.Masked(8 * bytes, {highHalf ? 0b10u : 0b01u, 0});
    }

    uint64_t start;
    uint32_t bytes;
    uint32_t within;
    Footprint footprint;
};

constexpr const char* kBlockListCall = "TransDataTo5HD";

}  // namespace

void Transpose(const LocalRef& dst, const LocalRef& src, Site site) {
    Instruction transpose("Transpose", Pipe::V, site);
    RequireType(transpose, src.dtype, support::kTranspose);
    TransposeMatrices(transpose, dst, src, 1, kSide, kSide, Overlap::Forward);
    transpose.Retire();
}

void Transpose(const LocalRef& dst, const LocalRef& src, const LocalRef& temporary, const TransposeShape& shape,
               Site site) {
    Instruction transpose("Transpose", Pipe::V, site);
    switch (shape.transposeType) {
        case TransposeType::TRANSPOSE_TYPE_NONE:
            break;
        case TransposeType::TRANSPOSE_ND2ND_B16:
            RequireType(transpose, src.dtype, support::kTransposeByShape);
            transpose.RequireRange("hSize", shape.hSize, kSide, kSide);
            transpose.RequireRange("wSize", shape.wSize, kSide, kSide);
            TransposeMatrices(transpose, dst, src, 1, kSide, kSide, Overlap::Forward);
            break;
        case TransposeType::TRANSPOSE_NCHW2NHWC:
        case TransposeType::TRANSPOSE_NHWC2NCHW:
            TransposeChannels(transpose, dst, src, temporary, shape);
            break;
        default:
            transpose.core.Fail(rules::kUnsupported, site,
                                "Transpose does not take transposeType %d; it takes TRANSPOSE_ND2ND_B16, "
                                "TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW",
                                static_cast<int>(shape.transposeType));
    }
    transpose.Retire();
}

void TransposeBlocks(DType dtype, const LocalRef* dst, const LocalRef* src, const BlockListParams& params, Site site) {
    Instruction transpose(kBlockListCall, Pipe::V, site);
    RequireType(transpose, dtype, support::kTransDataTo5HD);
    const uint32_t elementBytes = BitsOf(dtype) / 8;
    const ListedBlock from(params, params.srcRepStride, params.srcHighHalf, elementBytes);
    const ListedBlock to(params, params.dstRepStride, params.dstHighHalf, elementBytes);
    LocalRef srcTensors[kListedBlocks], dstTensors[kListedBlocks];
    const Operand* sources[kListedBlocks];
    Operand* results[kListedBlocks];
    for (int i = 0; i < kListedBlocks; ++i)
        sources[i] = &transpose.Read("srcList", srcTensors[i] = From(src[i], from.start), from.footprint);
    for (int i = 0; i < kListedBlocks; ++i)
        results[i] =
            &transpose.Write("dstList", dstTensors[i] = From(dst[i], to.start), to.footprint, Overlap::Forward);

    // The packed sources are the rows of one wide matrix, whose transposition has the repeats one after the other.
    const uint64_t rowBytes = from.footprint.bytes, repeatBytes = kListedBlocks * kBlockBytes;
    uint8_t* const rows = transpose.core.Scratch(kListedBlocks * rowBytes);
    uint8_t* const columns = transpose.core.Scratch(kListedBlocks * rowBytes);
    const auto move = [&](auto bytesOf) {
        for (int i = 0; i < kListedBlocks; ++i) std::memcpy(rows + i * rowBytes, bytesOf(*sources[i]), rowBytes);
        TransposeElements(columns, kListedBlocks * elementBytes, rows, rowBytes, kListedBlocks, rowBytes / elementBytes,
                          8 * elementBytes);
        // Of bytes, only one half of each block takes part, and so one half of the columns.
        for (int i = 0; i < kListedBlocks; ++i) {
            CopyRows(bytesOf(*results[i]) + to.within, kBlockBytes,
                     columns + from.within * kListedBlocks + i * to.bytes, repeatBytes, params.repeatTimes, to.bytes);
        }
    };
    if (results[0]->undefined != nullptr)
        move([&](const Operand& operand) { return transpose.UndefinedBits(operand); });
    move([](const Operand& operand) { return operand.data; });
    transpose.Retire();
}

void TransposeBlocks(DType dtype, const uint64_t* dst, const uint64_t* src, const BlockListParams& params, Site site) {
    const Instruction locate(kBlockListCall, Pipe::V, site);
    LocalRef to[kListedBlocks], from[kListedBlocks];
    for (int i = 0; i < kListedBlocks; ++i) {
        to[i] = TensorAt(locate, "dstList", dst[i]);
        from[i] = TensorAt(locate, "srcList", src[i]);
    }
    TransposeBlocks(dtype, to, from, params, site);
}

void TransposeBlocks(DType dtype, const LocalRef& dst, const LocalRef& src, const BlockListParams& params, Site site) {
    Instruction load(kBlockListCall, Pipe::V, site);
    uint64_t to[kListedBlocks], from[kListedBlocks];
    const auto read = [&](const char* role, const LocalRef& tensor, uint64_t* addresses) {
        const Operand& list = load.Read(role, tensor, Footprint::Contiguous(sizeof(to)));
        load.RequireDefined(list, "used as an address");
        std::memcpy(addresses, list.data, sizeof(to));
    };
    read("dst", dst, to);
    read("src", src, from);
    load.Retire();
    TransposeBlocks(dtype, to, from, params, site);
}

}  // namespace opkiln::sim

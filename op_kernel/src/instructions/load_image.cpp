// The 3D forms of LoadData. They unfold an image: each place of the filter gives a row, and what it covers the columns.
#include "instructions/fractals.h"
#include "opkiln/engine/cube_loads.h"

namespace opkiln::sim {
namespace {

using namespace types;

// One of the image's two directions.
struct Axis {
    int64_t Places() const { return (size + before + after - (filter - 1) * dilation - 1) / stride + 1; }
    // -1 in the padding.
    int64_t At(int64_t place, int64_t tap) const {
        const int64_t at = place * stride + tap * dilation - before;
        return at >= 0 && at < size ? at : -1;
    }

    int64_t size, before, after, filter, stride, dilation;
};

// The image has a plane for each block of channels, and a narrower one for those that are left.
class Image {
public:
    Image(const Instruction& call, const LocalRef& src, const Unfolding& params)
        : call_(call),
          src_(src),
          registers_(call.core.cubeRegisters),
          channelBytes_(params.channelSize * BitsOf(src.dtype) / 8) {
        const FeatureMap& map = registers_.featureMaps[params.fMatrixCtrl];
        across_ = {map.l1W,        map.padList[0],        map.padList[1], params.filterW + 256 * params.filterSizeW,
                   params.strideW, params.dilationFilterW};
        down_ = {map.l1H,        map.padList[2],        map.padList[3], params.filterH + 256 * params.filterSizeH,
                 params.strideH, params.dilationFilterH};
        for (uint64_t at = 0, each = CeilDivide(BitsOf(src.dtype), 8); at < kBlockBytes; at += each)
            std::memcpy(padding_ + at, &registers_.imagePadding.bits, each);
    }

    bool IsEmpty() const {
        return across_.size * down_.size * across_.filter * down_.filter == 0 || channelBytes_ == 0;
    }

    void RequireShape() const {
        for (const Axis& axis : {across_, down_}) {
            call_.RequireRange("l1H or l1W", axis.size, 1, INT16_MAX);
            call_.RequireRange("strideH or strideW", axis.stride, 1, 63);
            call_.RequireRange("dilated filter", (axis.filter - 1) * axis.dilation + 1, 1,
                               axis.size + axis.before + axis.after);
        }
        const uint64_t rest = channelBytes_ % kBlockBytes;
        if ((rest & (rest - 1)) != 0 || rest % 4 != 0) {
            call_.core.Fail(rules::kOutOfRange, call_.site,
                            "%s's channelSize leaves %lu bytes after whole blocks; it must leave 0, 4, 8 or 16",
                            call_.name, rest);
        }
    }

    // Copies a part of the unfolded matrix. Columns count bytes, and those past its end are left as they are.
    void Unfold(const Bytes& to, uint64_t stride, uint64_t firstRow, uint64_t rows, uint64_t firstByte,
                uint64_t bytes) const {
        const auto taps = static_cast<uint64_t>(across_.filter * down_.filter);
        const uint64_t end = std::min(firstByte + bytes, taps * channelBytes_);
        for (uint64_t at = firstByte, width; at < end; at += width) {
            const uint64_t plane = at / (taps * kBlockBytes);
            width = std::min<uint64_t>(kBlockBytes, channelBytes_ - plane * kBlockBytes);
            const auto tap = static_cast<int64_t>((at - plane * taps * kBlockBytes) / width);
            UnfoldColumn(to + (at - firstByte), stride, static_cast<int64_t>(firstRow), rows, plane, width, tap);
        }
    }

private:
    void UnfoldColumn(const Bytes& to, uint64_t stride, int64_t firstRow, uint64_t rows, uint64_t plane, uint64_t width,
                      int64_t tap) const {
        Core& core = call_.core;
        const ScratchScope scope{core};
        const uint64_t boundary = registers_.imageBoundary, base = boundary != 0 ? AddressOf(src_) : 0;
        auto* const offsets = reinterpret_cast<uint64_t*>(core.Scratch(rows * sizeof(uint64_t)));
        uint64_t begin = UINT64_MAX, end = 0;
        const int64_t places = across_.Places(), tapX = tap % across_.filter, tapY = tap / across_.filter;
        for (int64_t row = 0, placeX = firstRow % places, placeY = firstRow / places; row < static_cast<int64_t>(rows);
             ++row) {
            const int64_t x = across_.At(placeX, tapX), y = down_.At(placeY, tapY);
            if (++placeX == places) placeX = 0, ++placeY;
            uint64_t& offset = offsets[row] = UINT64_MAX;
            if (x < 0 || y < 0) continue;
            offset = base + plane * static_cast<uint64_t>(across_.size * down_.size) * kBlockBytes +
                     static_cast<uint64_t>(y * across_.size + x) * width;
            if (boundary != 0) offset %= boundary;
            begin = std::min(begin, offset / kBlockBytes * kBlockBytes);
            end = std::max(end, offset + width);
        }
        // What passes the boundary comes from the start of L1, whichever tensor is there.
        const LocalRef source = boundary != 0 ? PlaceLocal(src_.position, 0, boundary, call_.site) : src_;
        const Bytes read =
            end != 0 ? ReadStep(call_, "src", From(source, begin), Footprint::Contiguous(end - begin)) : Bytes{};
        for (uint64_t row = 0; row < rows; ++row) {
            const Bytes from = offsets[row] == UINT64_MAX ? Bytes{padding_, nullptr} : read + (offsets[row] - begin);
            if (to.undefined != nullptr) std::memset(to.undefined + row * stride, 0, width);
            MoveBoth(to + row * stride, from, [&](uint8_t* dst, const uint8_t* src) { std::memcpy(dst, src, width); });
        }
    }

    const Instruction& call_;
    const LocalRef& src_;
    const CubeRegisters& registers_;
    const uint64_t channelBytes_;
    Axis across_, down_;
    mutable uint8_t padding_[kBlockBytes];
};

// Row-major. Its sides are whole fractals.
struct Matrix {
    Bytes bytes;
    uint64_t rows;
    uint64_t rowBytes;
};

Matrix Undefined(Core& core, uint64_t rows, uint64_t rowBytes) {
    const auto filled = [&](int byte) {
        return static_cast<uint8_t*>(std::memset(core.Scratch(rows * rowBytes), byte, rows * rowBytes));
    };
    return {{filled(OPKILN_POISON_BYTE), core.checks ? filled(0xFF) : nullptr}, rows, rowBytes};
}

// A stride of 0 puts the fractals row after row, and any other puts them in columns that far apart.
void WriteFractals(const Instruction& call, const LocalRef& dst, const Matrix& matrix, uint64_t height, uint64_t width,
                   uint64_t stride) {
    const uint64_t bytes = height * width * kFractalBytes;
    const Bytes packed = ScratchLike(call.core, matrix.bytes, bytes);
    MoveBoth(packed, matrix.bytes, [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t row = 0; row < height; ++row) {
            for (uint64_t column = 0; column < width; ++column) {
                CopyRows(to + (stride == 0 ? row * width + column : column * height + row) * kFractalBytes, kBlockBytes,
                         from + row * kFractalRows * matrix.rowBytes + column * kBlockBytes, matrix.rowBytes,
                         kFractalRows, kBlockBytes);
            }
        }
    });
    WriteStep(call, dst,
              stride == 0 ? Footprint::Contiguous(bytes)
                          : Footprint::Rows(width, height * kFractalBytes, stride * kFractalBytes),
              packed);
}

CubeRegisters& RegistersAt(Site site) { return Core::Enter(site).cubeRegisters; }

}  // namespace

void SetFeatureMap(const FeatureMap& map, bool right, Site site) { RegistersAt(site).featureMaps[right] = map; }
void SetImagePadding(Scalar value, Site site) { RegistersAt(site).imagePadding = value; }

void SetImageRepeat(const LoadDataRepeatParam& repeat, Site site) {
    const Instruction call("SetLoadDataRepeat", Pipe::S, site);
    call.RequireRange("repeatMode", repeat.repeatMode, 0, 1);
    call.core.cubeRegisters.imageRepeat = repeat;
}

void SetImageBoundary(uint32_t bytes, Site site) {
    const Instruction call("SetLoadDataBoundary", Pipe::S, site);
    Core& core = call.core;
    RequireType(call, DType::U32, {U32, kNone});
    if (bytes != 0)
        call.RequireRange("boundaryValue, unless it is 0,", bytes, 1024,
                          static_cast<int64_t>(core.memory.Capacity(OPKILN_MEMORY_L1)));
    core.cubeRegisters.imageBoundary = bytes;
}

void LoadImage(const LocalRef& dst, const LocalRef& src, const Unfolding& params, bool strided, Site site) {
    const Instruction call("LoadData", Pipe::MTE1, site);
    Core& core = call.core;
    if (!call.IsFor(CoreKind::Cube)) return;
    RequirePlace(call, "src", src, {OPKILN_MEMORY_L1});
    RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L0A, OPKILN_MEMORY_L0B});
    const bool left = MemoryOf(dst.position) == OPKILN_MEMORY_L0A, transposes = !left || params.enTranspose;
    RequireType(call, dst.dtype, {transposes ? kWords : I4 | kInt8s | kWords, kInt8s | kFloat8s | kWords});
    if (params.enSmallK) core.Fail(rules::kUnsupported, site, "%s has no enSmallK", core.machine->soc.family);
    const Image image(call, src, params);
    const LoadDataRepeatParam& repeat = core.cubeRegisters.imageRepeat;
    if (image.IsEmpty() || params.kExtension == 0 || params.mExtension == 0 || repeat.repeatTime == 0) return;
    image.RequireShape();
    const uint32_t bits = BitsOf(dst.dtype);
    const uint64_t perBlock = 8 * kBlockBytes / bits;
    if (params.kStartPt % perBlock != 0) {
        core.Fail(rules::kOffFractal, site, "LoadData's kStartPt is %u; for %s it must be a multiple of %lu",
                  params.kStartPt, NameOf(dst.dtype), perBlock);
    }

    // The repeats lie side by side or one above the other, and count as one matrix.
    const bool sideways = repeat.repeatMode == 1;
    const uint64_t rowsEach = CeilTo(params.mExtension, kFractalRows),
                   columnsEach = CeilTo(params.kExtension, perBlock);
    const uint64_t m = params.mExtension + (sideways ? 0 : repeat.repeatTime - 1u) * rowsEach;
    const uint64_t k = params.kExtension + (sideways ? repeat.repeatTime - 1u : 0) * columnsEach;
    const uint64_t side = std::max(perBlock, kFractalRows);
    Matrix matrix = Undefined(core, CeilTo(m, side), CeilTo(k, side) * bits / 8);
    for (uint64_t i = 0; i < repeat.repeatTime; ++i) {
        const uint64_t step = i * repeat.repeatStride;
        image.Unfold(matrix.bytes + i * (sideways ? columnsEach * bits / 8 : rowsEach * matrix.rowBytes),
                     matrix.rowBytes, params.mStartPt + (sideways ? 0 : step * kFractalRows), params.mExtension,
                     params.kStartPt * bits / 8 + (sideways ? step * kBlockBytes : 0), columnsEach * bits / 8);
    }
    if (transposes) {
        const Matrix plain = matrix;
        matrix = {ScratchLike(core, plain.bytes, plain.rows * plain.rowBytes), plain.rowBytes * 8 / bits,
                  plain.rows * bits / 8};
        MoveBoth(matrix.bytes, plain.bytes, [&](uint8_t* to, const uint8_t* from) {
            TransposeElements(to, matrix.rowBytes, from, plain.rowBytes, plain.rows, matrix.rows, bits);
        });
    }
    const uint64_t height = CeilDivide(transposes ? k : m, kFractalRows);
    // Rows of fractals are as long as the source's whole squares make them, which is what kDirectionAlign is for.
    if (left && core.arch == 2201)
        return WriteFractals(call, dst, matrix, height, CeilDivide(transposes ? CeilTo(m, side) : k, perBlock), 0);
    strided &= core.arch != 2201;
    if (strided) call.RequireRange("dstStride, from SetLoadDataRepeatWithStride,", repeat.dstStride, 1, UINT16_MAX);
    WriteFractals(call, dst, matrix, height, CeilDivide(transposes ? m : k, perBlock),
                  strided ? repeat.dstStride : height);
}

}  // namespace opkiln::sim

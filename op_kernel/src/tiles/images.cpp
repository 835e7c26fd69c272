// Instructions on ConvTiles.
#include "tiles/moves.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;
using pto::Layout;

// An image as groups, batch, channels, depth and the pixels of a plane, in one of the layouts.
struct Image {
    int64_t OffsetOf(int64_t group, int64_t item, int64_t channel, int64_t slice) const {
        const int64_t blocks = CeilDivide(channels, block), at = channel / block;
        const int64_t first = fractal ? ((group * depth + slice) * blocks + at) * pixels * batch + item
                                      : (((group * batch + item) * blocks + at) * depth + slice) * pixels;
        return first * block + channel % block;
    }
    int64_t PixelStep() const { return fractal ? batch * block : block; }

    int64_t groups = 1, batch = 1, channels = 1, depth = 1, pixels = 1, block = 1;
    bool fractal = false;
};

Image AxesOf(const TileCall& call, const ImageRef& tile) {
    const Layout layout = tile.arrangement;
    const bool grouped = layout == Layout::GNCHW || layout == Layout::GNC1HWC0, deep = layout == Layout::NCDHW;
    const bool blocked = layout == Layout::NC1HWC0 || layout == Layout::GNC1HWC0;
    if (!(grouped || deep || blocked || layout == Layout::NCHW) || tile.rank != 4 + grouped + deep + blocked)
        call.core.Fail(rules::kUnsupported, call.site, "%s does not take a ConvTile of this layout with %d axes",
                       call.name, tile.rank);
    const int64_t* const axes = tile.shape + grouped;
    const int64_t block = blocked ? axes[4] : 1;
    return {grouped ? tile.shape[0] : 1,     axes[0], axes[1] * block, deep ? axes[2] : 1,
            axes[2 + deep] * axes[3 + deep], block};
}

}  // namespace

void ExtractWeights(const TileRef& dst, const ImageRef& src, int64_t row, int64_t column, Site site) {
    if ((src.arrangement != Layout::FRACTAL_Z && src.arrangement != Layout::FRACTAL_Z_3D) || src.rank < 4 ||
        src.validColumns <= 0)
        Core::Enter(site).Fail(rules::kUnsupported, site,
                               "TEXTRACT takes a ConvTile only in the layouts FRACTAL_Z and FRACTAL_Z_3D");
    const int64_t filters = src.rank == 4 ? src.shape[1] * src.shape[2] : src.shape[src.rank - 2];
    const TileFormat format{src.format->place,      src.format->dtype, src.validColumns / filters, filters, true,
                            src.shape[src.rank - 1]};
    Move(MoveCall::TEXTRACT, dst, {src.address, &format, format.rows, format.columns}, row, column, {}, site);
}

void Rearrange(const ImageRef& dst, const ImageRef& src, const TileRef& tmp, Site site) {
    TileCall call("TTRANS", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(src.format->dtype, kWords | kInt8s, kFloat8s | E2M1 | E1M2);
    const Image from = AxesOf(call, src);
    Image to = from;
    to.fractal = dst.rank == 4 && (dst.arrangement == Layout::FRACTAL_Z || dst.arrangement == Layout::FRACTAL_Z_3D);
    if (to.fractal) to.batch = dst.shape[1] * dst.shape[2], to.block = dst.shape[3];
    if (!to.fractal) to = AxesOf(call, dst);
    if (to.block < 1 || from.block < 1 || to.groups != from.groups || to.batch < from.batch || to.depth != from.depth ||
        to.pixels != from.pixels ||
        to.groups * to.batch * int64_t(CeilTo(to.channels, to.block)) * to.depth * to.pixels > dst.validColumns)
        call.core.Fail(rules::kTileShape, site, "TTRANS's dst does not have the shape that src has in dst's layout");
    const Matrix given = call.LoadBits("src", src, ValidOf(src), dst.format->dtype);
    call.Spoil(&tmp);
    const Matrix result = call.Result("dst", dst, ValidOf(dst), Overlap::Never);
    result.Fill({});
    const int64_t channels = std::min(from.channels, to.channels);
    for (int64_t plane = 0; plane < from.groups * from.batch * channels * from.depth; ++plane) {
        const int64_t slice = plane % from.depth, channel = plane / from.depth % channels,
                      item = plane / from.depth / channels;
        const auto pixels = [&](const Matrix& all, const Image& image) {
            const int64_t first = image.OffsetOf(item / from.batch, item % from.batch, channel, slice);
            return Matrix{all.At(0, first), all.dtype, 1, image.pixels, 0, image.PixelStep()};
        };
        pixels(result, to).Take(pixels(given, from));
    }
    call.Finish();
}

void SetUpSliding(bool setsShape, Site site) { Core::Enter(site).registers.hasImageShape |= setsShape; }

void ImageToColumns(const TileRef& dst, const ImageRef& src, int64_t firstRow, int64_t firstColumn, bool manual,
                    Site site) {
    TileCall call("TIMG2COL", Pipe::MTE1, site);
    Core& core = call.core;
    if (!Carries(call, MemoryOf(src), MemoryOf(dst))) return;
    call.RequireTypes(dst.format->dtype, I8 | kFloats | BF16, kBits);
    const Sliding& how = src.sliding;
    if (manual && !core.registers.hasImageShape)
        core.Report(rules::kUnsetRegister, site, "TIMG2COL in a manual mode needs SETFMATRIX first");
    if (how.transposes != 0 || how.dstRow != 0 || how.repeats > 1 ||
        (src.arrangement != Layout::NC1HWC0 && src.arrangement != Layout::NDC1HWC0) || src.rank < 5)
        core.Fail(rules::kUnsupported, site,
                  "TIMG2COL is simulated for NC1HWC0 and NDC1HWC0, without transposing, repeats or a dst position");
    for (const int64_t each :
         {how.height, how.width, how.filterHeight, how.filterWidth, how.strideHeight, how.strideWidth,
          how.dilationHeight, how.dilationWidth, src.shape[0], src.shape[src.rank - 1]})
        call.RequireRange("size, stride or dilation", each, 1, UINT16_MAX);
    call.RequireRange("posM", firstRow, 0, UINT16_MAX);
    call.RequireRange("posK", firstColumn, 0, UINT16_MAX);
    const int64_t block = src.shape[src.rank - 1], taps = how.filterHeight * how.filterWidth;
    const int64_t planes = src.validColumns / (src.shape[0] * how.height * how.width * block);
    const int64_t roomDown =
        how.height + how.padding[2] + how.padding[3] - how.dilationHeight * (how.filterHeight - 1) - 1;
    const int64_t roomAcross =
        how.width + how.padding[0] + how.padding[1] - how.dilationWidth * (how.filterWidth - 1) - 1;
    call.RequireRange("room beside the filter", std::min(roomDown, roomAcross), 0, INT32_MAX);
    const int64_t down = roomDown / how.strideHeight + 1, across = roomAcross / how.strideWidth + 1;
    const Matrix image = call.LoadBits("src", src, ValidOf(src), dst.format->dtype),
                 result = call.Result("dst", dst, ValidOf(dst));
    result.Fill(how.padValue);
    for (int64_t row = 0; row < result.rows; ++row) {
        const int64_t place = firstRow + row, item = place / (down * across);
        // The channels of a pixel's block are neighbours on both sides.
        for (int64_t column = 0, run; column < result.columns && item < src.shape[0]; column += run) {
            const int64_t k = firstColumn + column, tap = k / block % taps, plane = k / block / taps;
            run = std::min(block - k % block, result.columns - column);
            const int64_t y =
                place / across % down * how.strideHeight + tap / how.filterWidth * how.dilationHeight - how.padding[2];
            const int64_t x =
                place % across * how.strideWidth + tap % how.filterWidth * how.dilationWidth - how.padding[0];
            if (plane >= planes || y < 0 || y >= how.height || x < 0 || x >= how.width) continue;
            result.Lane(row, column)
                .Take(image.Part(0, (((item * planes + plane) * how.height + y) * how.width + x) * block + k % block, 1,
                                 run));
        }
    }
    call.Finish();
}

}  // namespace opkiln::sim::tiles

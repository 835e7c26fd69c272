// HansDecode on the host. Once the whole header is checked, each core of the stream is a task.
#include "hans_cpu_unpacker.h"

namespace hans {
namespace {

struct DecodeTensors {
    const uint8_t* mantissa;
    const uint8_t* fixed;
    const uint8_t* var;
    uint8_t* output;
};

// Puts symbols above their mantissa.
template <int kWidth>
class Joiner {
public:
    Joiner(const DecodeTensors& tensors, bool streams) : tensors_(tensors), output_(tensors.output, streams) {}

    void MoveTo(int64_t element) {
        low_ = tensors_.mantissa + (kWidth - 1) * element;
        output_.MoveTo(tensors_.output + kWidth * element);
    }

    // `symbolsAt(index)` gives a vector of the `count` symbols. The mantissa is prefetched `ahead` elements away.
    template <typename SymbolsAt>
    OPKILN_INLINE void Join(int64_t count, int64_t ahead, const SymbolsAt& symbolsAt) {
        constexpr int32_t kPieceElements = kPieceBytes / kWidth;
        const uint8_t* low = low_;
        for (int64_t first = 0; first < count; first += kPieceElements) {
            const int64_t piece = Smaller(kPieceElements, count - first);
            uint8_t* const room = output_.Room();
            for (int64_t at = 0; at < piece; at += kLanes, low += (kWidth - 1) * kLanes) {
                Prefetch(low, (kWidth - 1) * ahead, (kWidth - 1) * kLanes);
                JoinTopBytes<kWidth>(room + kWidth * at, low, symbolsAt(first + at));
            }
            output_.Advance(kWidth * piece);
        }
    }

private:
    const DecodeTensors tensors_;
    const uint8_t* low_ = nullptr;
    Writer<kPieceBytes> output_;
};

template <int kWidth>
void DecodeShare(const DecodeTensors& tensors, int64_t core, const Share& share, const ByteTable<kSymbols>& sharedTable,
                 bool streams) {
    constexpr int8_t kNarrowWidth = 6;
    const ByteTable<kSymbols> symbolOfRank = sharedTable;  // a copy that no store can alias stays in registers
    Joiner<kWidth> joiner(tensors, streams);
    if (share.payloadBytes > 0) {
        const int64_t tiles = CountPieces(share.packedCount, kTileElements);
        Unpacker unpacker(core, tensors.fixed + share.payloadOffset, share.payloadBytes, tiles);
        alignas(kLineBytes) uint8_t ranks[kTileElements];
        for (int64_t first = (tiles - 1) * kTileElements; first >= 0; first -= kTileElements) {
            const auto count = static_cast<int32_t>(Smaller(kTileElements, share.packedCount - first));
            joiner.MoveTo(share.firstElement + first);
            if (unpacker.Unpack(ranks, count / kGroupElements, kNarrowWidth)) {
                joiner.Join(count, -kTileElements, [&](int64_t at) {
                    return symbolOfRank.LookUp<1 << kNarrowWidth>(Load<Bytes>(ranks + at));
                });
            } else {
                joiner.Join(count, -kTileElements,
                            [&](int64_t at) { return symbolOfRank.LookUp(Load<Bytes>(ranks + at)); });
            }
        }
        unpacker.Finish();
    }
    constexpr int64_t kAhead = 2048;
    const uint8_t* const raw = tensors.var + share.rawOffset;
    joiner.MoveTo(share.firstElement + share.packedCount);
    joiner.Join(share.rawCount, kAhead, [&](int64_t at) {
        Prefetch(raw, at + kAhead, kLanes);
        return Load<Bytes>(raw + at);
    });
}

}  // namespace
}  // namespace hans

void hans_decode(const opkiln::cpu::Launch& launch, const uint8_t* mantissa, const uint8_t* fixed, const uint8_t* var,
                 const uint8_t* pdf, uint8_t* output, uint8_t* /* workspace */, const HansDecodeTilingData* tiling) {
    using namespace hans;
    CheckHeaderFits(*tiling);
    const auto header = Load<Header>(fixed);
    Share shares[kMaxCores];
    ReadShares(header, *tiling, DialectOf(launch), 0, kMaxCores, shares);

    uint8_t ranks[kSymbols], symbols[kSymbols];
    RankSymbols(ranks, pdf);
    for (int32_t symbol = 0; symbol < kSymbols; ++symbol) symbols[ranks[symbol]] = static_cast<uint8_t>(symbol);
    const ByteTable<kSymbols> symbolOfRank(symbols);

    const auto decode = launch.TilingKey() == 2 ? DecodeShare<2> : DecodeShare<4>;
    const int64_t outputBytes = tiling->recoverExpByteSize;
    launch.ForEach(header.GetValue(kCoresWord), outputBytes, [&](int64_t core) {
        decode({mantissa, fixed, var, output}, core, shares[core], symbolOfRank, outputBytes >= kStreamingBytes);
    });
}

// HansDecode. Each core finds its share in the header, unpacks its payload from the last tile to the first, and then
// takes its remaining symbols from var. Cores share nothing that is written, so there is no barrier.
//
// Unified buffer in KiB; the 910B has 184.         2-byte elements   4-byte elements
//   records, two; also header, pdf and tail               16.5             16.5
//   raw symbols, two                                       8                8
//   mantissa tiles, two                                    8               24
//   output tiles, two                                     16               32
//   scratch                                               93               93
// Scratch peaks while spilled words are put back: 32 for the mantissa's gather offsets (4-byte elements only), 16 each
// for states and ranks, 24 for the words, and the rest for tables and values per group.
#include "hans_joiner.h"
#include "hans_unpacker.h"

namespace hans {

struct DecodeTensors {
    GM_ADDR mantissa;
    GM_ADDR fixed;
    GM_ADDR var;
    GM_ADDR pdf;
    GM_ADDR output;
};

class Decoder {
public:
    __aicore__ inline Decoder(const DecodeTensors& tensors, int32_t elementBytes)
        : tensors_(tensors), joiner_(tensors.mantissa, tensors.output, elementBytes) {}

    __aicore__ inline void Run(TPipe& pipe, const HansDecodeTilingData& tiling) {
        inlet_.Init(pipe, kDoubleBuffer, kTailBytes);
        const Share share = ReadOwnShare(tiling);
        if (share.payloadBytes == 0 && share.rawCount == 0) return;

        pipe.InitBuffer(scratchBuffer_, kScratchBytes);
        rawReader_.Init(pipe, 1);
        Scratch scratch(scratchBuffer_);
        joiner_.Init(pipe, scratch);
        rawReader_.Open(tensors_.var, share.rawOffset, share.rawCount, Direction::kForwards);
        if (share.payloadBytes > 0) DecodePayload(share, scratch);

        joiner_.Open(share.firstElement + share.packedCount, share.rawCount, Direction::kForwards);
        while (!joiner_.Done()) {
            const auto symbols = rawReader_.Take();
            joiner_.JoinSymbols(symbols, scratch);
            rawReader_.Release(symbols);
        }
    }

private:
    static constexpr uint32_t kScratchBytes = 93 * kKiB;

    // Every block checks every core's entries, so a bad header fails the launch before any output is written. The
    // share of a block that the stream does not use is empty.
    __aicore__ inline Share ReadOwnShare(const HansDecodeTilingData& tiling) {
        CheckHeaderFits(tiling);
        const auto buffer = inlet_.Fetch(tensors_.fixed, kHeaderBytes);
        Share share;
        ReadShares(As<int32_t>(buffer), tiling, kDialect, GetBlockIdx(), 1, &share);
        inlet_.Release(buffer);
        return share;
    }

    __aicore__ inline void DecodePayload(const Share& share, Scratch scratch) {
        joiner_.Open(share.firstElement, share.packedCount, Direction::kBackwards);
        joiner_.RankSymbols(tensors_.pdf, inlet_, scratch);
        Unpacker unpacker(inlet_, tensors_.fixed + share.payloadOffset, share.payloadBytes,
                          CountPieces(share.packedCount, kTileElements), scratch);
        const auto ranks = scratch.Take<int32_t>(kTileElements);
        while (!joiner_.Done()) {
            unpacker.Unpack(ranks, joiner_.NextCount(), scratch);
            joiner_.JoinRanks(As<uint32_t>(ranks), scratch);
        }
        unpacker.Finish(scratch);
    }

    const DecodeTensors tensors_;
    TBuf<TPosition::VECCALC> scratchBuffer_;
    Inlet inlet_;
    TileReader rawReader_;
    Joiner joiner_;
};

}  // namespace hans

extern "C" __global__ __aicore__ void hans_decode(GM_ADDR mantissa, GM_ADDR fixed, GM_ADDR var, GM_ADDR pdf,
                                                  GM_ADDR output, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(HansDecodeTilingData);
    GET_TILING_DATA_WITH_STRUCT(HansDecodeTilingData, tilingData, tiling);
    (void)workspace;
    AscendC::TPipe pipe;
    const hans::DecodeTensors tensors = {mantissa, fixed, var, pdf, output};
    if (TILING_KEY_IS(2)) {
        hans::Decoder(tensors, 2).Run(pipe, tilingData);
    } else if (TILING_KEY_IS(4)) {
        hans::Decoder(tensors, 4).Run(pipe, tilingData);
    }
}

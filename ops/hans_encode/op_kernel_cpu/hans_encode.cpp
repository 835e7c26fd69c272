// HansEncode on the host. Each core of the stream is a task, and the three rounds of tasks are the device kernel's
// phases: counting, packing, and placing what depends on the sizes of the cores before.
#include "hans_cpu_histogram.h"
#include "hans_cpu_packer.h"

namespace hans {
namespace {

struct EncodeTensors {
    const uint8_t* input;
    uint8_t* pdf;
    uint8_t* mantissa;
    uint8_t* fixed;
    uint8_t* var;
    uint8_t* workspace;
};

template <int kWidth>
class Encoder {
public:
    Encoder(const Launch& launch, const EncodeTensors& tensors, const HansEncodeTilingData& tiling)
        : launch_(launch),
          tensors_(tensors),
          tiling_(tiling),
          cores_(tiling.processCoreDim),
          inputBytes_(kWidth * (Own(cores_ - 1).firstElement + Own(cores_ - 1).elements)),
          streams_(inputBytes_ >= kStreamingBytes) {}

    void Run() {
        if (tiling_.statistic) WritePdf();
        uint8_t ranks[kSymbols];
        RankSymbols(ranks, tensors_.pdf);
        const ByteTable<kSymbols> rankOfSymbol(ranks);
        launch_.ForEach(cores_, inputBytes_, [&](int64_t core) { Pack(core, rankOfSymbol); });

        const int64_t payloadTotal = SumBefore(kPayloadBytesWord, cores_);
        const int64_t rawTotal = SumBefore(kRawCountWord, cores_);
        CheckStreamFits(tiling_, payloadTotal, rawTotal);
        SetSummary(header_, tiling_, DialectOf(launch_), rawTotal);
        Store(tensors_.fixed, header_);
        if (tiling_.reshuff) {
            launch_.ForEach(cores_, payloadTotal, [&](int64_t core) { MovePayload(core); });
        } else {
            launch_.ForEach(cores_, kWidth * rawTotal, [&](int64_t core) { WriteRaw(core); });
        }
    }

private:
    static constexpr int32_t kPieceElements = kPieceBytes / kWidth;
    static constexpr int64_t kAheadBytes = 4096;

    Assignment Own(int64_t core) const { return AssignmentOf(tiling_, DialectOf(launch_), core); }

    uint8_t* Slot(const Assignment& own) const {
        return (tiling_.reshuff ? launch_.UserWorkspace(tensors_.workspace) : tensors_.fixed) + own.slotOffset;
    }

    int64_t SumBefore(int32_t listWord, int64_t core) const {
        int64_t sum = 0;
        for (int64_t earlier = 0; earlier < core; ++earlier) sum += header_.GetValue(listWord + earlier);
        return sum;
    }

    void WritePdf() {
        Counts total = {};  // they wrap, as the device's do
        launch_.ForEach(cores_, inputBytes_, [&](int64_t core) {
            const Assignment own = Own(core);
            const Counts counts = CountSymbols<kWidth>(tensors_.input + kWidth * own.firstElement, own.elements);
            for (int32_t symbol = 0; symbol < kSymbols; ++symbol) {
                if (counts.of[symbol] != 0) __atomic_fetch_add(&total.of[symbol], counts.of[symbol], __ATOMIC_RELAXED);
            }
        });
        Store(tensors_.pdf, total);
    }

    // Writes the mantissa of up to a piece of elements, and passes their symbols to `take` a group at a time.
    template <typename Take>
    OPKILN_INLINE static void Split(const uint8_t* elements, int32_t count, Writer<kPieceBytes>& mantissa,
                                    const Take& take) {
        uint8_t* const low = mantissa.Room();
        for (int32_t group = 0; group < count; group += kGroupElements) {
            Prefetch(elements, kWidth * group + kAheadBytes, kWidth * kGroupElements);
#pragma GCC unroll 4
            for (int32_t lane = 0; lane < kGroupElements; lane += kLanes) {
                const int32_t at = group + lane;
                const Bytes symbols = LoadTopBytes<kWidth>(elements + kWidth * at);
                CopyLowBytes<kWidth>(low + (kWidth - 1) * at, elements + kWidth * at);
                take(at, symbols);
            }
        }
        mantissa.Advance((kWidth - 1) * count);
    }

    void Pack(int64_t core, const ByteTable<kSymbols>& sharedTable) {
        const ByteTable<kSymbols> rankOfSymbol = sharedTable;  // a copy that no store can alias stays in registers
        const Assignment own = Own(core);
        header_.SetValue(kRawCountWord + core, own.elements);
        if (own.slotBytes < kTailBytes) return;
        const uint8_t* const elements = tensors_.input + kWidth * own.firstElement;
        Writer<kPieceBytes> mantissa(tensors_.mantissa + (kWidth - 1) * own.firstElement, streams_);
        Packer packer(Slot(own), own.slotBytes - own.marginBytes, streams_);
        alignas(kLineBytes) uint8_t ranks[kTileElements];
        int64_t packed = 0;
        while (packed < own.elements) {
            const auto count = static_cast<int32_t>(Smaller(kTileElements, own.elements - packed));
            for (int32_t first = 0; first < count; first += kPieceElements) {
                Split(elements + kWidth * (packed + first), Smaller(kPieceElements, count - first), mantissa,
                      [&](int32_t at, Bytes symbols) { Store(ranks + first + at, rankOfSymbol.LookUp(symbols)); });
            }
            if (!packer.Pack(ranks, count / kGroupElements)) break;
            packed += count;
        }
        header_.SetValue(kPayloadBytesWord + core, packer.Finish());
        header_.SetValue(kRawCountWord + core, own.elements - packed);
    }

    void WriteRaw(int64_t core) const {
        const Assignment own = Own(core);
        const int64_t end = own.firstElement + own.elements;
        int64_t first = end - header_.GetValue(kRawCountWord + core);
        if (first == end) return;
        Writer<kPieceBytes> mantissa(tensors_.mantissa + (kWidth - 1) * first, streams_);
        Writer<kPieceBytes> raw(tensors_.var + SumBefore(kRawCountWord, core), streams_);
        for (; first < end; first += kPieceElements) {
            const auto count = static_cast<int32_t>(Smaller(kPieceElements, end - first));
            uint8_t* const room = raw.Room();
            Split(tensors_.input + kWidth * first, count, mantissa,
                  [&](int32_t at, Bytes symbols) { Store(room + at, symbols); });
            raw.Advance(count);
        }
    }

    void MovePayload(int64_t core) const {
        __builtin_memcpy(tensors_.fixed + kHeaderBytes + SumBefore(kPayloadBytesWord, core), Slot(Own(core)),
                         header_.GetValue(kPayloadBytesWord + core));
    }

    const Launch& launch_;
    const EncodeTensors tensors_;
    const HansEncodeTilingData& tiling_;
    const int64_t cores_;
    const int64_t inputBytes_;
    const bool streams_;
    Header header_ = {};
};

}  // namespace
}  // namespace hans

void hans_encode(const opkiln::cpu::Launch& launch, const uint8_t* input, uint8_t* pdf, uint8_t* /* pdf again */,
                 uint8_t* mantissa, uint8_t* fixed, uint8_t* var, uint8_t* workspace,
                 const HansEncodeTilingData* tiling) {
    const hans::EncodeTensors tensors = {input, pdf, mantissa, fixed, var, workspace};
    if (launch.TilingKey() == 2) {
        hans::Encoder<2>(launch, tensors, *tiling).Run();
    } else {
        hans::Encoder<4>(launch, tensors, *tiling).Run();
    }
}

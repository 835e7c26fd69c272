// Runs the HANS host decoder on any bytes, at each SIMD level, with every tensor in a heap block of exactly its size.
// fuzzing.py builds it: for libFuzzer, or with a main() that damages the streams that it is given.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../../ops/hans_common/hans_format.h"
#include "../../ops/hans_common/hans_tiling_data.h"
#include "opkiln/cpu_entry.h"

using namespace opkiln::cpu;

using Decoder = void(const Launch&, const uint8_t*, const uint8_t*, const uint8_t*, const uint8_t*, uint8_t*, uint8_t*,
                     const HansDecodeTilingData*);
// Only the levels that this processor has are linked in.
__attribute__((weak)) Decoder decode_baseline, decode_avx2, decode_avx512;

namespace {

// An input is this, and then all of `fixed`.
struct Call {
    uint8_t wide, reshuff, is910B, streams;  // the lowest bit counts
    uint8_t blocks, misalignment;
    uint16_t groups;
    uint32_t varBytes;
};
constexpr uint32_t kMostGroups = 2048;
constexpr uint32_t kMostVarBytes = kMostGroups * hans::kGroupElements;

Decoder* currentDecoder;
long outputs, errors;

class Random {
public:
    explicit Random(uint64_t seed) : state_(seed) {}
    uint32_t Below(uint64_t limit) {
        state_ = state_ * 6364136223846793005 + 1442695040888963407;
        return static_cast<uint32_t>((state_ >> 32) % limit);
    }

private:
    uint64_t state_;
};

class Block {
public:
    Block(size_t bytes, size_t misalignment, int filler)
        : start_(new uint8_t[misalignment + bytes]), data(start_ + misalignment) {
        std::memset(data, filler, bytes);
    }
    Block(const Block&) = delete;
    ~Block() { delete[] start_; }

private:
    uint8_t* const start_;

public:
    uint8_t* const data;
};

struct Verdict {
    char error[400] = "";
};

void Require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "%s\n", what);
    std::abort();
}

void KeepError(void* verdict, const OpkilnFinding* finding) {
    Require(std::strcmp(finding->kind, "trap") == 0, finding->message);
    std::snprintf(static_cast<Verdict*>(verdict)->error, sizeof(Verdict::error), "%s", finding->message);
}

template <typename T>
T Read(const uint8_t* data, size_t size, size_t at) {
    T value = 0;
    if (at < size && size - at >= sizeof value) std::memcpy(&value, data + at, sizeof value);
    return value;
}

template <typename T>
void Nudge(uint8_t* data, size_t size, size_t at, Random& random, uint32_t unit) {
    if (at >= size || size - at < sizeof(T)) return;
    const uint32_t old = Read<T>(data, size, at);
    const uint32_t choices[] = {old + unit, old - unit, old + unit * random.Below(80), random.Below(18),
                                old ^ 1u << random.Below(32)};
    const auto value = static_cast<T>(choices[random.Below(5)]);
    std::memcpy(data + at, &value, sizeof value);
}

// Changes a field that steers the decoder. Most bytes of a stream steer nothing, so blind changes would seldom matter.
size_t Damage(uint8_t* data, size_t size, Random& random) {
    using namespace hans;
    if (size <= sizeof(Call)) return size;
    const auto word = [](size_t index) { return sizeof(Call) + 4 * index; };
    const uint32_t cores = Read<uint32_t>(data, size, word(kCoresWord)) % (kMaxCores + 1);
    const uint32_t core = random.Below(cores + (cores == 0));
    const size_t end =
        word(kHeaderWords) + Read<uint32_t>(data, size, word(kPayloadBytesWord));  // of the first payload
    switch (random.Below(8)) {
        case 0:
            Nudge<uint8_t>(data, size, random.Below(sizeof(Call)), random, 1);
            break;
        case 1:
            Nudge<uint32_t>(data, size, word(random.Below(kVarGroupsWord + 1)), random, 1);
            break;
        case 2:
            Nudge<uint32_t>(data, size, word(kPayloadBytesWord + core), random, kSpillBytes);
            break;
        case 3: {  // a raw count, with the totals that must agree with it
            const auto add = [&](size_t index, uint32_t amount) {
                const uint32_t value = Read<uint32_t>(data, size, word(index)) + amount;
                if (word(index + 1) <= size) std::memcpy(data + word(index), &value, sizeof value);
            };
            const uint32_t groups = random.Below(2 * kTileGroups + 1) - kTileGroups;
            add(kRawCountWord + core, groups * kGroupElements);
            add(kVarGroupsWord, groups);
            add(kFixedGroupsWord, -groups);
            break;
        }
        case 4:
            Nudge<uint32_t>(data, size, end - 4 - 4 * random.Below(kTileGroups), random, 1);
            break;
        case 5:
            Nudge<uint16_t>(data, size, end - kTailBytes - 2 - 2 * random.Below(kTileGroups), random, 1);
            break;
        case 6:
            Nudge<uint16_t>(data, size, 2 * random.Below(size / 2), random, 1);
            break;
        default:
            return size - random.Below(random.Below(2) ? size : 4);
    }
    return size;
}

}  // namespace

const Entry opkiln::cpu::kEntry = {[](const Launch& launch, void* const* arguments) {
                                       const auto bytes = [&](int index) {
                                           return static_cast<uint8_t*>(arguments[index]);
                                       };
                                       currentDecoder(launch, bytes(0), bytes(1), bytes(2), bytes(3), bytes(4), nullptr,
                                                      static_cast<HansDecodeTilingData*>(arguments[5]));
                                   },
                                   6};

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    Call call;
    if (size < sizeof call) return 0;
    std::memcpy(&call, data, sizeof call);
    const int64_t width = call.wide & 1 ? 4 : 2;
    const int64_t elements = call.groups % (kMostGroups + 1) * hans::kGroupElements;
    HansDecodeTilingData tiling = {};
    tiling.mantissaByteSize = elements * (width - 1);
    tiling.fixedByteSize = static_cast<int64_t>(size - sizeof call);
    // The decoder uses this field only to choose how it writes, so a small stream can take a large one's path.
    tiling.recoverExpByteSize = call.streams & 1 ? int64_t{1} << 40 : elements * width;
    tiling.varByteSize = call.varBytes % (kMostVarBytes + 1);
    tiling.outputValueCount = elements;
    tiling.launchCoreDim = call.blocks;
    tiling.reshuff = call.reshuff & 1;

    const size_t skew = call.misalignment % 64;
    const Block mantissa(tiling.mantissaByteSize, skew, 1), fixed(tiling.fixedByteSize, skew, 0);
    const Block var(tiling.varByteSize, skew, 2), pdf(4 * hans::kSymbols, skew, 0), first(elements * width, skew, 3);
    std::memcpy(fixed.data, data + sizeof call, tiling.fixedByteSize);
    if (size >= 4 * hans::kSymbols) std::memcpy(pdf.data, data + size - 4 * hans::kSymbols, 4 * hans::kSymbols);
    OpkilnSoc soc = {};
    soc.arch = call.is910B & 1 ? 2201 : 3510;

    const auto decode = [&](Decoder* decoder, uint8_t* output) {
        Verdict verdict;
        void* arguments[] = {mantissa.data, fixed.data, var.data, pdf.data, output, &tiling};
        OpkilnLaunch launch = {};
        launch.soc = &soc;
        launch.arguments = arguments;
        launch.argument_count = kEntry.argumentCount;
        launch.tiling_key = width;
        launch.report_context = &verdict;
        launch.report = KeepError;
        currentDecoder = decoder;
        Run(launch, nullptr);
        return verdict;
    };
    const Verdict expected = decode(decode_baseline, first.data);
    ++(expected.error[0] != '\0' ? errors : outputs);
    for (Decoder* decoder : {decode_avx2, decode_avx512}) {
        if (decoder == nullptr) continue;
        const Block output(elements * width, skew, 4);  // another filler, so that a byte left unwritten shows
        Require(std::strcmp(decode(decoder, output.data).error, expected.error) == 0,
                "the levels give different errors");
        Require(expected.error[0] != '\0' || std::memcmp(output.data, first.data, elements * width) == 0,
                "the levels give different outputs");
    }
    return 0;
}

#ifdef WITH_LIBFUZZER

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t mostBytes);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t mostBytes, unsigned seed) {
    Random random(seed);
    return random.Below(4) == 0 ? LLVMFuzzerMutate(data, size, mostBytes) : Damage(data, size, random);
}

#else

// Takes the number of damaged copies to try of each stream, and the streams' files.
int main(int count, char** arguments) {
    static uint8_t stream[1 << 17], copy[sizeof stream];
    Random random(1);
    for (int index = 2; index < count; ++index) {
        std::FILE* file = std::fopen(arguments[index], "rb");
        const size_t size = std::fread(stream, 1, sizeof stream, file);
        std::fclose(file);
        const long earlierErrors = errors;
        LLVMFuzzerTestOneInput(stream, size);
        Require(errors == earlierErrors, "a whole stream is refused");
        for (int left = std::atoi(arguments[1]); left > 0; --left) {
            std::memcpy(copy, stream, size);
            size_t damagedSize = size;
            for (uint32_t changes = 1 + random.Below(3); changes > 0; --changes)
                damagedSize = Damage(copy, damagedSize, random);
            LLVMFuzzerTestOneInput(copy, damagedSize);
        }
    }
    std::printf("%ld %ld\n", outputs, errors);
}

#endif

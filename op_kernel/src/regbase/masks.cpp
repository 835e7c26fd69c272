// The instructions whose results are masks.
#include "instructions/flow.h"
#include "loops/selection.h"
#include "regbase/unit.h"

namespace opkiln::sim::reg {
namespace {

// Sixty-four bits of a mask, each of which may be undefined.
struct Word {
    Word(uint64_t value, uint64_t unknown) : bits(value), undefined(unknown) {}
    Word(const Predicate& mask, int index) : Word(mask.bits[index], mask.undefined[index]) {}

    Word operator~() const { return {~bits, undefined}; }
    Word operator&(Word other) const {
        return {bits & other.bits, UndefinedOfAnd(bits, undefined, other.bits, other.undefined)};
    }
    Word operator|(Word other) const { return ~(~*this & ~other); }
    Word operator^(Word other) const { return {bits ^ other.bits, undefined | other.undefined}; }

    uint64_t bits, undefined;
};

template <typename Combine, typename... Masks>
Predicate Combined(Combine combine, const Masks&... masks) {
    Predicate result = Predicate::Repeating(0);
    for (int i = 0; i < Predicate::kWords; ++i) {
        const Word word = combine(Word(masks, i)...);
        result.bits[i] = word.bits;
        result.undefined[i] = word.undefined;
        if (word.undefined != 0) result.doubt = std::max({masks.doubt...});
    }
    return result;
}

void CopyGroup(Predicate& to, uint32_t toBit, const Predicate& from, uint32_t fromBit, uint32_t bits) {
    const auto moved = [=](const uint64_t* words) {
        return (words[fromBit / 64] >> fromBit % 64 & ((uint64_t{1} << bits) - 1)) << toBit % 64;
    };
    to.bits[toBit / 64] |= moved(from.bits);
    to.undefined[toBit / 64] |= moved(from.undefined);
    if (moved(from.undefined) != 0) to.doubt = std::max(to.doubt, from.doubt);
}

void SwapHalves(Predicate& mask) {
    std::rotate(mask.bits, mask.bits + Predicate::kWords / 2, std::end(mask.bits));
    std::rotate(mask.undefined, mask.undefined + Predicate::kWords / 2, std::end(mask.undefined));
}

}  // namespace

Predicate Masked(const Predicate& lanes, uint32_t stride, const Predicate& mask) {
    return Combined([](Word a, Word b) { return a & b; }, Spaced(lanes, stride), mask);
}

Predicate FirstLanes(uint32_t count, uint32_t stride, uint32_t every) {
    Predicate mask = Predicate::Repeating(0);
    const uint32_t end = std::min(count, kRegisterBytes / stride) * stride;
    if (every == 1) {
        for (uint32_t bit = 0; bit < end; bit += 64)
            mask.bits[bit / 64] = LowestBitsOf(stride) >> (64 - std::min(end - bit, 64u));
    } else {
        for (uint32_t bit = 0; bit < end; bit += stride * every) mask.bits[bit / 64] |= uint64_t{1} << bit % 64;
    }
    return mask;
}

Predicate MaskOfRepeats(uint32_t stride) {
    const std::array<uint64_t, 2>& words = Core::Current().registers.mask;
    return Spaced({{words[0], words[1]}, {}, kNoDoubt}, stride, true);
}

Predicate MaskOfBits(Ref src, uint32_t offset, uint32_t stride) {
    ++src.parts->unit->operations;
    const uint32_t bytes = kRegisterBytes / 8 / stride;
    return Spaced(BitsOfValue(Part(Value::Of(src), offset * bytes, bytes)), stride, true);
}

void CombineMasks(Logic logic, Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask) {
    ++Unit::Current().operations;
    const auto combine = [=](Word x, Word y, Word selected) {
        return selected & (logic == Logic::And   ? x & y
                           : logic == Logic::Or  ? x | y
                           : logic == Logic::Xor ? x ^ y
                           : logic == Logic::Not ? ~x
                                                 : x);
    };
    dst = Combined(combine, a, b, mask);
}

void SelectMasks(Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask) {
    ++Unit::Current().operations;
    dst = Combined([](Word x, Word y, Word first) { return (x & first) | (y & ~first); }, a, b, mask);
}

void ShuffleMasks(bool zips, uint32_t stride, Predicate& low, Predicate& high, const Predicate& a, const Predicate& b) {
    ++Unit::Current().operations;
    const Predicate sources[] = {a, b};
    Predicate results[] = {Predicate::Repeating(0), Predicate::Repeating(0)};
    for (uint32_t apart = 0; apart < 2 * kRegisterBytes; apart += stride) {
        const uint32_t zipped = apart % kRegisterBytes * 2 + apart / kRegisterBytes * stride;
        const uint32_t from = zips ? apart : zipped, to = zips ? zipped : apart;
        CopyGroup(results[to / kRegisterBytes], to % kRegisterBytes, sources[from / kRegisterBytes],
                  from % kRegisterBytes, stride);
    }
    low = results[0];
    high = results[1];
}

void ResizeMask(bool packs, bool high, Predicate& dst, const Predicate& src) {
    ++Unit::Current().operations;
    dst = packs ? Thinned(src, 2) : src;
    if (high) SwapHalves(dst);
    if (!packs) dst = Spaced(dst, 2);
}

void CompareInto(CompareMode mode, Predicate& dst, Ref a, Source b, const Predicate& mask) {
    a.parts->unit->operations += a.count;
    const Value x = Value::Of(a), y = Value::Of(b, a);
    Predicate lanes = Predicate::Repeating(0);
    const auto compare = OPKILN_BEST_LEVEL(CompareLanes);
    compare(a.dtype, mode, reinterpret_cast<uint8_t*>(lanes.bits), AsLanes(x.data), AsLanes(y.data), a.Lanes() / 8);
    for (const Value* each : {&x, &y}) MarkUndefinedLanes(lanes, *each, a.LaneBytes());
    dst = Masked(lanes, a.Stride(), mask);
}

}  // namespace opkiln::sim::reg

#include "opkiln/routines/ordering.h"

#include <numeric>

#include "instructions/lanes.h"
#include "routines/routine.h"

namespace opkiln::sim {
namespace {

using namespace types;

constexpr uint64_t kRecordsPerRepeat = 32;

// The order of some values. One that is undefined leaves all of it in doubt.
class Ranking {
public:
    Ranking(Routine& routine, DType dtype, uint64_t count)
        : dtype_(dtype),
          count_(count),
          keys_(routine.Spare<uint64_t>(1, count).lanes),
          order_(routine.Spare<uint32_t>(1, count).lanes),
          spare_(routine.Spare<uint32_t>(1, count).lanes) {}

    // Only the first `wanted` places come out right.
    void Sort(const Word* values, uint64_t wanted, bool descending, bool nanFirst = false) {
        const DType dtype = dtype_;
        uint64_t *const keys = keys_, undefined = 0;
        const bool seeksNan = nanFirst && IsFloat(dtype);
        const uint64_t lowest = seeksNan ? RankOf(dtype, WordOf(dtype, -HUGE_VAL).bits) : 0;
        const uint64_t highest = seeksNan ? RankOf(dtype, WordOf(dtype, HUGE_VAL).bits) : UINT64_MAX;
        for (uint64_t i = 0, count = count_; i < count; ++i) {
            const uint64_t rank = RankOf(dtype, values[i].bits);
            keys[i] = rank < lowest || rank > highest ? 0 : descending ? ~rank : rank;
            undefined |= values[i].undefined;
        }
        doubt_ = AnyOf(undefined);
        std::iota(order_, order_ + count_, 0);
        const auto before = [keys](uint32_t a, uint32_t b) { return std::pair(keys[a], a) < std::pair(keys[b], b); };
        // A heap of the leaders pays while they are few, and counting once there are about as many values as digits.
        if (wanted * 8 <= count_) return std::partial_sort(order_, order_ + wanted, order_ + count_, before);
        count_ < kDigits ? std::sort(order_, order_ + count_, before) : SortByDigits();
    }

    // The lane of `companions` that goes to a place; without them, where that place's value came from.
    Word At(uint64_t place, const Word* companions) const {
        const uint64_t from = order_[place];
        return companions == nullptr ? Word{from, doubt_}
                                     : Word{companions[from].bits, companions[from].undefined | doubt_};
    }

private:
    static constexpr uint64_t kDigits = 256;

    // From the lowest byte of the keys up. Each pass is stable.
    void SortByDigits() {
        const uint64_t *const keys = keys_, count = count_;
        for (uint32_t shift = 0; shift < BitsOf(dtype_); shift += 8, std::swap(order_, spare_)) {
            uint32_t *const from = order_, *const to = spare_, starts[kDigits + 1] = {};
            for (uint64_t i = 0; i < count; ++i) ++starts[(keys[i] >> shift) % kDigits + 1];
            std::partial_sum(starts, starts + kDigits, starts);
            for (uint64_t i = 0; i < count; ++i) to[starts[(keys[from[i]] >> shift) % kDigits]++] = from[i];
        }
    }

    const DType dtype_;
    const uint64_t count_;
    uint64_t* const keys_;
    uint32_t *order_, *spare_;
    uint64_t doubt_ = 0;
};

// A tensor of records, as pairs of words.
struct Records {
    explicit Records(TensorRef tensor) : words(*tensor.ref) { words.dtype = DType::U32; }
    const LocalRef& OpkilnRef() const { return words; }

    LocalRef words;
};

uint64_t RecordCount(const Routine& routine, DType dtype, int64_t repeats) {
    RequireType(routine, dtype, {kFloats, kFloats});
    routine.RequireRange("repeat count", repeats, 0, kMaxRepeats);
    return static_cast<uint64_t>(repeats) * kRecordsPerRepeat;
}

}  // namespace

void SortRecords(const RoutineCall& call, TensorRef dst, TensorRef scores, TensorRef indices, int64_t repeats) {
    Routine routine(call);
    const uint64_t count = RecordCount(routine, scores->dtype, repeats);
    const auto score = routine.Load<Word>("concat", scores, Grid::Flat(count)),
               index = routine.Load<Word>("index", indices, Grid::Flat(count));
    const Records records(dst);
    const auto sorted = routine.Result<Word>("dst", records, {count, 2, 2});
    Ranking ranking(routine, scores->dtype, count);
    ranking.Sort(score.lanes, count, true);
    for (uint64_t i = 0; i < count; ++i) {
        sorted(i, 0) = ranking.At(i, score.lanes);
        sorted(i, 1) = ranking.At(i, index.lanes);
    }
    routine.Finish(temporary::Records(count));
}

void SplitRecords(Site site, TensorRef scores, TensorRef indices, TensorRef from, int64_t repeats) {
    Routine routine({"Extract", {}, site});
    const uint64_t count = RecordCount(routine, scores->dtype, repeats);
    const Records records(from);
    const auto sorted = routine.Load<Word>("sorted", TensorRef(records), {count, 2, 2});
    const auto score = routine.Result<Word>("dstValue", scores, Grid::Flat(count)),
               index = routine.Result<Word>("dstIndex", indices, Grid::Flat(count));
    for (uint64_t i = 0; i < count; ++i) {
        score[i] = sorted(i, 0);
        index[i] = sorted(i, 1);
    }
    routine.Finish(temporary::Exactly(0));
}

void SortValues(const RoutineCall& call, const Ordering& operands, int64_t count, const AscendC::SortConfig& config) {
    Routine routine(call);
    const DType dtype = operands.src->dtype;
    const bool merges = config.type == AscendC::SortType::MERGE_SORT;
    RequireType(routine, dtype, {kNone, merges ? kFloats : kNumbers});
    if (operands.dstIndex) RequireType(routine, operands.dstIndex->dtype, {kNone, merges ? U32 : kInt32s | kInt64s});
    const Grid grid = Grid::Flat(routine.RequireCount("count", count));
    if (merges) routine.RequireMultiple("count", grid.columns, kRecordsPerRepeat);
    const auto x = routine.Load<Word>("src", operands.src, grid),
               given = routine.Load<Word>("srcIndex", operands.srcIndex, grid);
    routine.Consume("src", operands.src, grid);
    routine.Consume("srcIndex", operands.srcIndex, grid);
    const auto y = routine.Result<Word>("dst", operands.dst, grid),
               index = routine.Result<Word>("dstIndex", operands.dstIndex, grid);
    Ranking ranking(routine, dtype, grid.columns);
    ranking.Sort(x.lanes, grid.columns, config.isDescend);
    for (uint64_t i = 0; i < grid.columns; ++i) {
        y[i] = ranking.At(i, x.lanes);
        if (index) index[i] = ranking.At(i, given.lanes);
    }
    routine.Finish(temporary::Sort(config.type, grid.columns, BytesOf(dtype),
                                   index ? BytesOf(operands.dstIndex->dtype) : 0, static_cast<bool>(given),
                                   call.reusesSource));
}

void SelectLeaders(const RoutineCall& call, const Ordering& operands, const Leaders& leaders) {
    constexpr int64_t kMaxMerged = 4096;
    Routine routine(call);
    const DType dtype = operands.src->dtype;
    const bool small = leaders.mode == AscendC::TopKMode::TOPK_NSMALL,
               merges = leaders.algorithm == AscendC::TopKAlgo::MERGE_SORT;
    RequireType(routine, dtype, {merges ? kFloats : kNone, merges ? kFloats : kNumbers});
    const uint64_t rows = routine.RequireCount("outter", leaders.rows, 1),
                   columns = routine.RequireCount("inner", leaders.columns, 1);
    routine.RequireMultiple("inner", columns, kRecordsPerRepeat);
    if (small || merges)
        routine.RequireRange("inner", leaders.columns, kRecordsPerRepeat, small ? kRecordsPerRepeat : kMaxMerged);
    if (small && leaders.finished)
        routine.core.Fail(rules::kUnsupported, call.site, "TopK takes isHasfinish only with TOPK_NORMAL");
    routine.RequireRange("n", leaders.used, 1, leaders.columns);
    routine.RequireRange("k", leaders.k, 1, leaders.used);
    const auto used = static_cast<uint64_t>(leaders.used), k = static_cast<uint64_t>(leaders.k);

    const auto x = routine.Load<Word>("src", operands.src, {rows, used, columns});
    const auto given = routine.Load<Word>("srcIndex", operands.srcIndex, {small ? rows : 1, used, columns});
    const auto finished = routine.Load<Word>("finish", leaders.finished, Grid::Flat(rows));
    if (routine.core.arch == 3510 && dtype == DType::F32) routine.Consume("src", operands.src, {rows, used, columns});
    const auto result = [&](const char* role, TensorRef dst) {
        return routine.Result<Word>(role, dst, {rows, k, small ? k : temporary::RoundUp(k, PerBlock(dst->dtype))});
    };
    const auto y = result("dstValue", operands.dst), index = result("dstIndex", operands.dstIndex);
    Ranking ranking(routine, dtype, used);
    for (uint64_t row = 0; row < rows; ++row) {
        ranking.Sort(&x(row, 0), k, leaders.largest, true);
        for (uint64_t i = 0; i < k; ++i) {
            y(row, i) = ranking.At(i, &x(row, 0));
            index(row, i) = finished && finished[row].bits != 0
                                ? Word{used}
                                : ranking.At(i, given ? &given(small ? row : 0, 0) : nullptr);
            if (finished) index(row, i).undefined |= AnyOf(finished[row].undefined);
        }
    }
    routine.Finish(temporary::TopK(leaders.mode, rows, columns));
}

}  // namespace opkiln::sim

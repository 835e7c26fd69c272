// A high-level call is one instruction of the vector pipe. It reads its sources, names its results, computes on
// unpacked lanes, and finishes:
//
//     Routine routine(call);
//     const auto x = routine.Load<Real>("src", src, Grid::Flat(count));
//     const auto y = routine.Result<Real>("dst", dst, Grid::Flat(count), Overlap::Lanewise);
//     for (uint64_t i = 0; i < count; ++i) y[i] = x[i] * x[i];
//     routine.Finish(temporary::ByRepeats(count));
//
// Each lane knows whether it is undefined, so the arithmetic itself says which sources feed which results. A routine
// that has no need to unpack takes a Source and a Target instead, and says that itself.
#pragma once

#include "opkiln/high_level/temporary_sizes.h"
#include "opkiln/routines/arguments.h"
#include "routines/lanes.h"

namespace opkiln::sim {

// Where the elements of an operand lie.
struct Grid {
    static Grid Flat(uint64_t count) { return {1, count, count}; }
    static Grid Whole(const PaddedRows& shape) { return {shape.rows, shape.columns, shape.columns}; }
    static Grid Used(const PaddedRows& shape) { return {shape.rows, shape.used, shape.columns}; }
    uint64_t Count() const { return rows * columns; }

    uint64_t rows;
    uint64_t columns;
    uint64_t stride;
};

class Routine : public Instruction {
public:
    explicit Routine(const RoutineCall& call);

    // An absent tensor gives absent lanes.
    Packed Source(const char* role, TensorRef tensor, Grid grid, uint32_t alignment = kBlockBytes);
    // A single value is repeated.
    Packed Source(const char* role, const Argument& argument, Grid grid);
    // Its data may be those of a source, if `overlap` allows that.
    Packed Target(const char* role, TensorRef tensor, Grid grid, Overlap overlap = Overlap::Never,
                  uint32_t alignment = kBlockBytes);
    Packed SparePacked(DType dtype, uint64_t count, bool withUndefined = false);
    uint8_t* Zeros(uint64_t bytes);

    // `Lane` is Word or Real.
    template <typename Lane>
    Matrix<Lane> Load(const char* role, TensorRef tensor, Grid grid, uint32_t alignment = kBlockBytes) {
        return Unpacked<Lane>(Source(role, tensor, grid, alignment), grid);
    }
    template <typename Lane>
    Matrix<Lane> Unpacked(const Packed& source, Grid grid) {
        if (!source) return {};
        const Matrix<Lane> lanes = Spare<Lane>(grid.rows, grid.columns);
        Unpack(lanes, source);
        return lanes;
    }
    template <typename Lane>
    Matrix<Lane> Result(const char* role, TensorRef tensor, Grid grid, Overlap overlap = Overlap::Never,
                        uint32_t alignment = kBlockBytes) {
        if (!Target(role, tensor, grid, overlap, alignment)) return {};
        if constexpr (std::is_same_v<Lane, Real>) {
            return results_[resultCount_ - 1].reals = Spare<Real>(grid.rows, grid.columns);
        } else {
            return results_[resultCount_ - 1].words = Spare<Word>(grid.rows, grid.columns);
        }
    }
    // Every lane starts as zero, as those of a result do.
    template <typename Lane>
    Matrix<Lane> Spare(uint64_t rows, uint64_t columns) {
        const uint64_t count = rows * columns;
        if constexpr (std::is_same_v<Lane, Real>) {
            return {reinterpret_cast<double*>(Zeros(count * sizeof(double))), Zeros(count), rows, columns};
        } else {
            return {reinterpret_cast<Lane*>(Zeros(count * sizeof(Lane))), rows, columns};
        }
    }

    // Says that each lane of a target comes from the same lane of these sources.
    void FeedLanes(const Packed& result, std::initializer_list<Packed> sources);
    // Fills a target. A lane that is not chosen feeds nothing.
    void Choose(const Packed& result, const Packed& condition, const Packed& ifSet, const Packed& otherwise);
    // Computed results obey the core's mode of saturation, as a cast from float does.
    void Saturate(const Packed& result) const;

    // Leaves a source undefined if the call allows that. It comes after the loads and before the results.
    void Consume(const char* role, TensorRef tensor, Grid grid);
    // Stores the results, and leaves the temporary space undefined.
    void Finish(temporary::Size need);

    uint64_t RequireCount(const char* parameter, int64_t count, int64_t least = 0) const;
    void RequireMultiple(const char* parameter, uint64_t value, uint64_t unit) const;
    // Rows must fill whole blocks, and use at least one element.
    void RequireRows(const PaddedRows& shape, DType dtype) const;

private:
    struct Pending {
        const Operand* operand;
        Packed packed;
        // What Finish is to pack, if anything.
        Matrix<Word> words;
        Matrix<Real> reals;
    };

    Footprint FootprintOf(const char* role, TensorRef tensor, Grid grid) const;
    void UseTemporary(temporary::Size need);

    const RoutineCall call_;
    LocalRef unused_;
    Pending results_[6];
    int resultCount_ = 0;
    uint64_t largestBytes_ = 0;  // of its sources and results
};

}  // namespace opkiln::sim

#include "strided_copy.h"

#include <algorithm>
#include <cstring>

#include "opkiln/runtime/data_types.h"

namespace opkiln::runtime {
namespace {

// Halves the tensor until a part stays in the cache on both sides, so that a transposition uses all of each line.
class StridedCopy {
public:
    StridedCopy(const Tensor& tensor, bool toTensor) : runBytes_(FindDataType(tensor.dtype)->bits / 8) {
        int64_t packed = runBytes_;
        for (int axis = tensor.rank - 1; axis >= 0; packed *= tensor.dims[axis--]) {
            const int64_t stride = tensor.byteStrides[axis];
            AddOuterAxis({tensor.dims[axis], toTensor ? stride : packed, toTensor ? packed : stride});
        }
        if (rank_ == 0) axes_[rank_++] = {1, 0, 0};
    }

    void Copy(char* to, const char* from) {
        int64_t runs = 1;
        Axis* widest = axes_;
        for (Axis* axis = axes_; axis != axes_ + rank_; ++axis) {
            runs *= axis->length;
            if (axis->Spread() > widest->Spread()) widest = axis;
        }
        if (runs <= kRunsOfPart || rank_ == 1) return CopyPart(to, from);
        const int64_t length = widest->length;
        const int64_t half = length >= 2 * kLineRuns ? length / 2 / kLineRuns * kLineRuns : length / 2;
        widest->length = half;
        Copy(to, from);
        widest->length = length - half;
        Copy(to + half * widest->toStep, from + half * widest->fromStep);
        widest->length = length;
    }

private:
    static constexpr int64_t kRunsOfPart = 256;
    static constexpr int64_t kLineRuns = 16;

    struct Axis {
        // How far apart its ends are, on the side where they are nearer.
        int64_t Spread() const {
            return (length - 1) * std::min(std::abs(toStep), std::abs(fromStep != 0 ? fromStep : toStep));
        }

        int64_t length;
        int64_t toStep;
        int64_t fromStep;
    };

    void AddOuterAxis(const Axis& axis) {
        if (axis.length == 1) return;
        Axis* const last = rank_ > 0 ? &axes_[rank_ - 1] : nullptr;
        if (last == nullptr && axis.toStep == runBytes_ && axis.fromStep == runBytes_) {
            runBytes_ *= axis.length;
        } else if (last != nullptr && axis.toStep == last->toStep * last->length &&
                   axis.fromStep == last->fromStep * last->length) {
            last->length *= axis.length;
        } else {
            axes_[rank_++] = axis;
        }
    }

    void CopyPart(char* to, const char* from) const {
        // The innermost loop writes neighbours, unless it would be too short to pay.
        const auto goesInside = [](const Axis& a, const Axis& b) {
            return std::pair(-std::min(a.length, kLineRuns), std::abs(a.toStep)) <
                   std::pair(-std::min(b.length, kLineRuns), std::abs(b.toStep));
        };
        Axis axes[OPKILN_MAX_RANK];
        std::copy_n(axes_, rank_, axes);
        std::swap(axes[0], *std::min_element(axes, axes + rank_, goesInside));
        switch (runBytes_) {  // a constant size turns memcpy into one move
            case 1:
                return CopyAxis<1>(axes, rank_ - 1, to, from);
            case 2:
                return CopyAxis<2>(axes, rank_ - 1, to, from);
            case 4:
                return CopyAxis<4>(axes, rank_ - 1, to, from);
            case 8:
                return CopyAxis<8>(axes, rank_ - 1, to, from);
            default:
                return CopyAxis<0>(axes, rank_ - 1, to, from);
        }
    }

    template <int64_t kRunBytes>
    void CopyAxis(const Axis* axes, int index, char* to, const char* from) const {
        const auto [length, toStep, fromStep] = axes[index];
        const int64_t bytes = kRunBytes != 0 ? kRunBytes : runBytes_;
        if (index == 0) {
#pragma GCC unroll 4
            for (int64_t i = 0; i < length; ++i) std::memcpy(to + i * toStep, from + i * fromStep, bytes);
            return;
        }
        for (int64_t i = 0; i < length; ++i) CopyAxis<kRunBytes>(axes, index - 1, to + i * toStep, from + i * fromStep);
    }

    int64_t runBytes_;            // contiguous on both sides
    Axis axes_[OPKILN_MAX_RANK];  // the innermost first
    int rank_ = 0;
};

}  // namespace

void Pack(const Tensor& tensor, char* packed) {
    StridedCopy(tensor, false).Copy(packed, static_cast<const char*>(tensor.data));
}

void Unpack(const char* packed, const Tensor& tensor) {
    StridedCopy(tensor, true).Copy(static_cast<char*>(tensor.data), packed);
}

}  // namespace opkiln::runtime

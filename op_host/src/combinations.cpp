#include "combinations.h"

#include <algorithm>

#include "refusal.h"

namespace opkiln {
namespace {

using Param = ops::OpParamDef::Spec;
using Kind = Choices::Kind;

struct Aspect {
    Choices Param::* member;
    const char* plural;
};
constexpr Aspect kAspects[] = {{&Param::dtypes, "dtypes"}, {&Param::formats, "formats"}};

void FillDefaults(Param& param) {
    if (param.dtypes.kind == Kind::kUnset) param.dtypes = param.scalarDtype;
    if (param.dtypes.kind == Kind::kUnset) Refuse("'%s' has no DataType, DataTypeList or Follow", param.name.c_str());
    if (param.formats.kind == Kind::kUnset) param.formats = {Kind::kList, {ge::FORMAT_ND}, {}};
}

// The length shared by everything that is stated per combination.
size_t StatedRows(const std::vector<Param>& params) {
    const Param* first = nullptr;
    const Aspect* firstAspect = nullptr;
    size_t rows = 1;
    for (const Param& param : params) {
        for (const Aspect& aspect : kAspects) {
            const Choices& choices = param.*aspect.member;
            if (choices.kind == Kind::kFollow) continue;
            if (choices.values.empty()) Refuse("'%s' has an empty list of %s", param.name.c_str(), aspect.plural);
            if (choices.kind != Kind::kPerCombination) continue;
            if (first == nullptr) {
                first = &param;
                firstAspect = &aspect;
                rows = choices.values.size();
            } else if (choices.values.size() != rows) {
                Refuse("'%s' lists %zu %s; it needs %zu, as '%s' lists %zu %s", param.name.c_str(),
                       choices.values.size(), aspect.plural, rows, first->name.c_str(), rows, firstAspect->plural);
            }
        }
    }
    return rows;
}

const Choices& Followed(const std::vector<Param>& params, size_t inputCount, const Param& follower,
                        const Aspect& aspect) {
    const Choices* choices = &(follower.*aspect.member);
    for (size_t step = 0; choices->kind == Kind::kFollow; ++step) {
        if (step > inputCount) Refuse("'%s' follows a chain of inputs that never ends", follower.name.c_str());
        const auto end = params.begin() + inputCount;
        const auto input =
            std::find_if(params.begin(), end, [&](const Param& p) { return p.name == choices->followed; });
        if (input == end) {
            Refuse("'%s' follows '%s', which is not an input", follower.name.c_str(), choices->followed.c_str());
        }
        choices = &(*input.*aspect.member);
    }
    return *choices;
}

}  // namespace

size_t ExpandCombinations(std::vector<Param>& params, size_t inputCount) {
    for (Param& param : params) FillDefaults(param);
    const size_t statedRows = StatedRows(params);

    size_t total = statedRows;
    for (const Param& param : params) {
        for (const Aspect& aspect : kAspects) {
            if ((param.*aspect.member).kind == Kind::kList) total *= (param.*aspect.member).values.size();
            if (total > kMaxCombinations) Refuse("its dtypes and formats make over %zu combinations", kMaxCombinations);
        }
    }

    // A combination's number is read as digits: the stated row first, then one digit for each list.
    size_t listStride = total / statedRows;
    for (Param& param : params) {
        for (const Aspect& aspect : kAspects) {
            Choices& choices = param.*aspect.member;
            if (choices.kind == Kind::kFollow) continue;
            const size_t count = choices.values.size();
            const size_t stride = choices.kind == Kind::kList ? listStride /= count : total / statedRows;
            std::vector<int32_t> expanded(total);
            for (size_t row = 0; row < total; ++row) expanded[row] = choices.values[row / stride % count];
            choices.values = std::move(expanded);
        }
    }
    for (Param& param : params) {
        for (const Aspect& aspect : kAspects) {
            (param.*aspect.member).values = Followed(params, inputCount, param, aspect).values;
        }
    }
    return total;
}

}  // namespace opkiln

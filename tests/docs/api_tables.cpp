// Prints the engine's tables of calls, a row a line: the table, the calls, and what arch 2201 and 3510 have.
#include <cstdio>
#include <string>

#include "instructions/cast_table.h"
#include "instructions/support_table.h"
#include "opkiln/engine/compound.h"
#include "opkiln/engine/elementwise.h"

using namespace opkiln::sim;
using namespace types;

namespace {

template <typename Name>
std::string List(uint32_t set, Name nameOf) {
    std::string text;
    for (; set != 0; set &= set - 1) text = text + nameOf(__builtin_ctz(set)) + " ";
    return text;
}

void PrintTypes(const char* calls, Support support) {
    const auto name = [](int dtype) { return NameOf(static_cast<DType>(dtype)); };
    std::printf("types|%s|%s|%s|%s\n", calls, List(support.on2201, name).c_str(), List(support.on3510, name).c_str(),
                List(support.on3510CountForm, name).c_str());
}

}  // namespace

int main() {
#define OPKILN_ROW(name, arithmetic, ...) PrintTypes(#name, {__VA_ARGS__});
    OPKILN_ELEMENTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
#define OPKILN_ROW(name, calls, ...) PrintTypes(calls, support::name);
    OPKILN_SUPPORT(OPKILN_ROW)
#undef OPKILN_ROW
#define OPKILN_ROW(name, from, to, where) \
    std::printf("pairs|%s|%s|%s|%s\n", #name, NameOf(DType::from), NameOf(DType::to), #where);
    OPKILN_COMPOUND_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
    const auto mode = [](int index) { return casts::kModeNames[index]; };
    for (int from = 0; from < casts::kTypes; ++from) {
        for (int to = 0; to < casts::kTypes; ++to) {
            if (casts::kModes[1][from][to] == casts::kNever) continue;
            std::printf("casts|%s|%s|%s|%s\n", NameOf(static_cast<DType>(from)), NameOf(static_cast<DType>(to)),
                        List(casts::kModes[0][from][to], mode).c_str(), List(casts::kModes[1][from][to], mode).c_str());
        }
    }
}

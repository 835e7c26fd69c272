// Instantiates a kernel for each combination that its ASCENDC_TPL_SEL lists. Only generated sources use this.
#pragma once

#include <string_view>

#include "ascendc/host_api/tiling/template_argument.h"
#include "kernel_operator.h"
#include "opkiln/entry.h"

namespace opkiln::sim::keys {

using Arguments = std::initializer_list<TemplateArgument>;
using Groups = std::initializer_list<Arguments>;

constexpr size_t kMostArguments = 64;  // each takes a bit of the key
constexpr size_t kMostRows = 1024;
constexpr const char* kKernelType = "kernel type";
constexpr uint64_t kNoKernelType = ~uint64_t{0};

// The two lists have one order, and the template's skips two numbers.
constexpr KernelMetaType KernelTypeOf(uint64_t type) {
    return static_cast<KernelMetaType>(type < ASCENDC_TPL_MIX_AIV_1_0 ? type : type - 2);
}

// The macros may stand in any namespace. A friend's definition carries what they declare out of it.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <int kSlot>
struct Slot {
    friend constexpr auto Content(Slot);
};
#pragma GCC diagnostic pop

template <int kSlot, typename Holder>
struct Fill {
    friend constexpr auto Content(Slot<kSlot>) { return Holder(); }
};

// One value for each template argument.
struct Row {
    uint64_t values[kMostArguments] = {};
    uint64_t kernelType = kNoKernelType;
};

constexpr const TemplateArgument* Find(Arguments among, std::string_view name) {
    for (const TemplateArgument& argument : among) {
        if (argument.name == name) return &argument;
    }
    return nullptr;
}

template <typename Visit>
constexpr void ForEachValue(const TemplateArgument& argument, Visit visit) {
    const TemplateValue* next = argument.declared.begin();
    const uint64_t form = argument.indexed ? next++->value : uint64_t{ASCENDC_TPL_UI_LIST};
    for (uint64_t ranges = form == ASCENDC_TPL_UI_LIST ? 0 : next++->value; ranges > 0; --ranges, next += 2) {
        for (uint64_t value = next[0].value; value <= next[1].value; ++value) visit(value);
    }
    for (; form != ASCENDC_TPL_UI_RANGE && next != argument.declared.end(); ++next) visit(next->value);
}

// `fixed` has the arguments that follow a tensor, each with the one value that suits this variant.
template <typename Visit>
constexpr void ForEachRow(Arguments declared, Arguments group, Arguments fixed, Row& row, size_t at, Visit& visit) {
    if (at == declared.size()) return visit(row);
    const TemplateArgument& argument = declared.begin()[at];
    const TemplateArgument* selected = Find(group, argument.name);
    const TemplateArgument* only = Find(fixed, argument.name);
    ForEachValue(selected != nullptr ? *selected : argument, [&](uint64_t value) {
        if (only != nullptr && only->declared.begin()->value != value) return;
        row.values[at] = value;
        ForEachRow(declared, group, fixed, row, at + 1, visit);
    });
}

// `Kernel` has With(), which gives the fixed arguments, and Caller<Table, row>(), which names an instance.
template <typename Kernel, int kFirstSlot = 0>
struct Table {
    using Declared = decltype(Content(Slot<kFirstSlot>()));
    using Selected = decltype(Content(Slot<kFirstSlot + 1>()));

    template <typename Visit>
    static constexpr void Enumerate(Visit visit) {
        Declared::With([&](Arguments declared) {
            Kernel::With([&](Arguments fixed) {
                Selected::With([&](Groups groups) {
                    Row row;
                    for (const Arguments& group : groups) {
                        const TemplateArgument* type = Find(group, kKernelType);
                        if (type != nullptr) row.kernelType = type->declared.begin()->value;
                        ForEachRow(declared, group, fixed, row, 0, visit);
                    }
                });
            });
        });
    }

    static constexpr size_t kCount = [] {
        size_t count = 0;
        Enumerate([&](const Row&) { ++count; });
        return count;
    }();
    static_assert(kCount <= kMostRows, "ASCENDC_TPL_SEL lists more than 1024 combinations for one set of dtypes");

    struct Rows {
        Row rows[kCount + 1];
    };
    static constexpr Rows kAll = [] {
        Rows all;
        size_t count = 0;
        Enumerate([&](const Row& row) { all.rows[count++] = row; });
        return all;
    }();

    static constexpr bool Declares(std::initializer_list<std::string_view> names) {
        bool same = false;
        Declared::With([&](Arguments declared) {
            same = declared.size() == names.size();
            for (size_t at = 0; same && at < names.size(); ++at) same = names.begin()[at] == declared.begin()[at].name;
        });
        return same;
    }

    template <typename... Values>
    static uint64_t Key(Values... values) {
        uint64_t key = 0;
        Declared::With([&](Arguments declared) { key = EncodeTemplateKey(declared, {values...}); });
        return key;
    }

    template <size_t... kRows, size_t... kPlaces>
    static void Choose(void* const* arguments, std::index_sequence<kRows...>, std::index_sequence<kPlaces...>) {
        constexpr void (*kRun[])(void* const*) = {decltype(Kernel::template Caller<Table, kRows>())::Run..., nullptr};
        for (size_t index = 0; index != kCount; ++index) {
            const Row& row = kAll.rows[index];
            if (!TilingKeyIs(Key(row.values[kPlaces]...), Selected::Where())) continue;
            if (row.kernelType != kNoKernelType)
                StateKernelType(KernelTypeOf(row.kernelType), TypeSource::Key, Selected::Where());
            return kRun[index](arguments);
        }
        TilingKeyIs(~TilingKey(), Selected::Where());  // a key that matches nothing is reported, even with no rows
    }

    static void Run(void* const* arguments) {
        constexpr size_t kPlaces = [] {
            size_t count = 0;
            Declared::With([&](Arguments declared) { count = declared.size(); });
            return count;
        }();
        Choose(arguments, std::make_index_sequence<kCount>(), std::make_index_sequence<kPlaces>());
    }
};

template <uint64_t kDataType>
struct TypeOf;

}  // namespace opkiln::sim::keys

#define OPKILN_HOLD(slot, Holder, ...)                                             \
    struct Holder {                                                                \
        template <typename Use>                                                    \
        static constexpr void With(Use use) {                                      \
            use({__VA_ARGS__});                                                    \
        }                                                                          \
        static ::opkiln::sim::Site Where() { return ::opkiln::sim::Site::Here(); } \
    };                                                                             \
    static_assert(sizeof(::opkiln::sim::keys::Fill<slot, Holder>) > 0);

#undef ASCENDC_TPL_ARGS_DECL
#undef ASCENDC_TPL_SEL
#define ASCENDC_TPL_ARGS_DECL(opType, ...) OPKILN_HOLD(0, OpkilnDeclaredKeys, __VA_ARGS__)
#define ASCENDC_TPL_SEL(...) OPKILN_HOLD(1, OpkilnSelectedKeys, __VA_ARGS__)

// clang-format off
#define ASCENDC_TPL_ARGS_SEL(...) ::opkiln::sim::keys::Arguments{__VA_ARGS__}
#define ASCENDC_TPL_UINT_SEL(name, ...) {#name, 0, true, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_SEL(name, ...) {#name, 0, false, {__VA_ARGS__}}
#define ASCENDC_TPL_KERNEL_TYPE_SEL(type) {::opkiln::sim::keys::kKernelType, 0, false, {type}}
// Neither is a template argument, and the kernel names its tiling struct itself.
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) {"", 0, false, {}}
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) {"", 0, false, {}}
// clang-format on
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_DTYPE_SEL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DTYPE_SEL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_SEL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_DTYPE_SEL

// `Kernel` is a generated struct, and `count` how many arguments the kernel takes.
#define OPKILN_KEYED_ENTRY(symbol, Kernel, count) \
    OPKILN_DEFINE_ENTRY(symbol, count, ::opkiln::sim::keys::Table<Kernel>::Run)

#pragma once

#include <cstdint>

namespace opkiln::sim {

// A place in the user's source. Every API call ends in a defaulted `Site site = Site::Here()`.
class Site {
public:
    constexpr Site() {}

    static constexpr Site Here(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE()) {
        Site site;
        site.file = file;
        site.line = line;
        return site;
    }

    // For a call that is carried out as others: findings name it, and not those. `call` is a literal.
    Site Named(const char* call) const {
        Site site = *this;
        site.callDistance_ = static_cast<int32_t>(reinterpret_cast<intptr_t>(call) - reinterpret_cast<intptr_t>(file));
        return site;
    }
    const char* NameOr(const char* call) const {
        return callDistance_ == 0 ? call
                                  : reinterpret_cast<const char*>(reinterpret_cast<intptr_t>(file) + callDistance_);
    }

    constexpr bool operator==(Site other) const { return line == other.line && file == other.file; }

    const char* file = nullptr;
    uint32_t line = 0;

private:
    // From `file`, which is a literal of the same library. So a site still fits in two registers.
    int32_t callDistance_ = 0;
};

// An operand of an overloaded operator, which cannot have a defaulted parameter: converting to this notes the site.
template <typename T>
struct Located {
    template <typename U, typename = decltype(static_cast<T>(*static_cast<const U*>(nullptr)))>
    constexpr Located(const U& given, Site at = Site::Here()) : value(static_cast<T>(given)), site(at) {}

    T value;
    Site site;
};

}  // namespace opkiln::sim

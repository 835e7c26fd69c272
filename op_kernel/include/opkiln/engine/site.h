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

    constexpr bool operator==(Site other) const { return line == other.line && file == other.file; }

    const char* file = nullptr;
    uint32_t line = 0;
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

// Wraps the functions that code built with --asan calls for a bad access, since they would end the process. The one
// source of a library that includes this defines FailOnAccess, which returns only if no kernel is running.
#pragma once

#include <cstdlib>
#include <cstring>

#include "machine/code_sites.h"

extern "C" void __sanitizer_symbolize_pc(void* code, const char* format, char* text, size_t bytes);

namespace opkiln::sim {
namespace {

void FailOnAccess(void* code, const uint8_t* address, size_t bytes, const char* verb);

// The innermost line of the user's among the calls that are inlined at `code`, or else `otherwise`.
Site SiteOf(void* code, Site otherwise) {
    char frames[4096] = {};
    __sanitizer_symbolize_pc(code, "%l %s", frames, sizeof frames - 1);
    for (char* frame = frames; *frame != '\0'; frame += std::strlen(frame) + 1) {
        char* file = nullptr;
        const auto line = static_cast<uint32_t>(std::strtoul(frame, &file, 10));
        // A finding keeps the name until the process ends.
        if (line != 0 && IsUsersFile(file + 1)) return Site::Here(strdup(file + 1), line);
    }
    return otherwise;
}

}  // namespace
}  // namespace opkiln::sim

// The size is an argument only where it is not in the name. Host code's accesses go on to the sanitizer's own report.
#define OPKILN_WRAP_REPORT(name, verb, bytes)                                                                 \
    extern "C" void __real___asan_report_##name(const uint8_t*, size_t);                                      \
    extern "C" void __wrap___asan_report_##name(const uint8_t* address, size_t given) {                       \
        opkiln::sim::FailOnAccess(static_cast<char*>(__builtin_return_address(0)) - 1, address, bytes, verb); \
        __real___asan_report_##name(address, given);                                                          \
    }
#define OPKILN_WRAP_REPORTS(suffix, bytes) \
    OPKILN_WRAP_REPORT(load##suffix, "reads", bytes) OPKILN_WRAP_REPORT(store##suffix, "writes", bytes)

OPKILN_WRAP_REPORTS(1, 1)
OPKILN_WRAP_REPORTS(2, 2)
OPKILN_WRAP_REPORTS(4, 4)
OPKILN_WRAP_REPORTS(8, 8)
OPKILN_WRAP_REPORTS(16, 16)
OPKILN_WRAP_REPORTS(_n, given)

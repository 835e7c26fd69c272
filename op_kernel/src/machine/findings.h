// What a launch has found wrong, with repeats folded.
#pragma once

#include <cstdarg>
#include <string>
#include <vector>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/sync.h"

#define OPKILN_PRINTF(position) __attribute__((cold, format(printf, position, position + 1)))

namespace opkiln::sim {

// A rule that kernels can break: the kind of finding, and the usual cure.
struct Rule {
    const char* kind;
    const char* cure;
};

struct Finding {
    const Rule* rule;
    Site site;
    Site relatedSite;
    std::string message;
    std::string related;
    std::string buffer;
    int64_t firstByte = 0;
    int64_t endByte = 0;
    Pipe pipe = Pipe::All;  // none
    int32_t core = -1;      // its id in the launch
    uint32_t count = 1;
};

class Findings {
public:
    // A new finding for the caller to describe, or null if it was folded into one with the same rule and sites.
    Finding* Open(const Rule& rule, Site site, Site relatedSite, int32_t core);
    // Moves in the findings of `other`. Of two alike, that of the lower core is kept.
    void Absorb(Findings& other);
    // Drops the findings of a rule that have `site` on either side.
    void Withdraw(const Rule& rule, Site site);
    bool Empty() const { return findings_.empty(); }
    void Report(const OpkilnLaunch& launch, uint32_t vectorCores);

private:
    Finding* Match(const Rule& rule, Site site, Site relatedSite);

    std::vector<Finding> findings_;
};

std::string Format(const char* format, ...) OPKILN_PRINTF(1);
std::string FormatList(const char* format, va_list arguments);
const char* NameOf(Pipe pipe);
// "file:line", without the file's folders.
std::string ShortName(Site site);

}  // namespace opkiln::sim

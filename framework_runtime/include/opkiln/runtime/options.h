// The simulated chip, and how calls run on it.
#ifndef OPKILN_RUNTIME_OPTIONS_H
#define OPKILN_RUNTIME_OPTIONS_H

#include <atomic>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "opkiln/abi/common.h"

namespace opkiln::runtime {

// An OpkilnSoc that owns its names.
class Soc {
public:
    Soc(const OpkilnSoc& figures, std::string family, std::string part)
        : family_(std::move(family)), part_(std::move(part)), soc_(figures) {
        soc_.size = sizeof(OpkilnSoc);
        soc_.family = family_.c_str();
        soc_.part = part_.c_str();
    }
    Soc(const Soc& other) : Soc(other.soc_, other.family_, other.part_) {}
    Soc& operator=(const Soc&) = delete;

    const OpkilnSoc* Get() const { return &soc_; }

private:
    std::string family_;
    std::string part_;
    OpkilnSoc soc_;
};

// OPKILN_STRICT=1, which reaches test workers and users' programs alike.
inline bool StrictnessIsAsked() {
    const char* value = std::getenv("OPKILN_STRICT");
    return value != nullptr && std::string_view(value) == "1";
}

struct Options {
    bool check = true;  // run the optional checks, and poison undefined memory
    uint32_t threads = 1;
    double timeLimitSeconds = 0;                   // of each launch and each call into host code; 0 for none
    const std::atomic<bool>* cancelled = nullptr;  // another thread may set it to stop a launch
    bool strict = StrictnessIsAsked();             // the optional checks report waste too
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_OPTIONS_H

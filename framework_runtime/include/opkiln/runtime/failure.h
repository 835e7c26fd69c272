// What the runtime throws.
#ifndef OPKILN_RUNTIME_FAILURE_H
#define OPKILN_RUNTIME_FAILURE_H

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace opkiln::runtime {

class Failure : public std::runtime_error {
public:
    enum class Kind { kUsage, kPackage, kArgument, kTiling, kKernel, kResources, kDevice, kInterrupted };

    Failure(Kind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}

    Kind kind;
};

// An OpkilnFinding that owns its text.
struct Finding {
    std::string file;
    uint32_t line;
    std::string kind;
    std::string message;
    std::string cure;
    std::string pipe;
    std::string buffer;
    int64_t firstByte;
    int64_t endByte;
    int32_t core;
    uint32_t count;
    std::string related;
    std::string relatedFile;
    uint32_t relatedLine;
    bool onCubeCore = false;
};

class LaunchFailure : public Failure {
public:
    LaunchFailure(std::vector<Finding> findings, std::string output)
        : Failure(Kind::kKernel, findings.empty() ? "the launch failed" : findings[0].message),
          findings(std::move(findings)),
          output(std::move(output)) {}

    std::vector<Finding> findings;
    std::string output;
};

// An operator's host code trapped, crashed or ran past the time limit.
class HostCrash : public Failure {
public:
    HostCrash(std::string cause, const std::string& message, std::string library, std::vector<uintptr_t> frames,
              const void* address)
        : Failure(Kind::kTiling, message),
          cause(std::move(cause)),
          library(std::move(library)),
          frames(std::move(frames)),
          address(address) {}

    std::string cause;  // "overflow", "crash" or "timeout"
    std::string library;
    std::vector<uintptr_t> frames;  // addresses within the library's file, innermost first
    const void* address;            // that was touched
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_FAILURE_H

// What every call into the library shares: one lock, status codes, and the reporting of findings.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "acl/acl_rt.h"
#include "opkiln/engine/site.h"
#include "opkiln/runtime/failure.h"
#include "opkiln/runtime/options.h"

namespace opkiln::acl {

using sim::Site;

// Thrown to fail the current call.
struct Refusal {
    aclError code;
    std::string message;
    bool reported = false;  // as findings
};

std::string Text(const char* format, ...) __attribute__((format(printf, 1, 2)));
[[noreturn]] void Refuse(aclError code, const char* format, ...) __attribute__((format(printf, 2, 3)));

template <typename T>
T& NotNull(T* pointer, const char* name, aclError code = ACL_ERROR_INVALID_PARAM) {
    if (pointer == nullptr) Refuse(code, "%s is null", name);
    return *pointer;
}

aclError CallErased(const char* name, void (*body)(void*), void* context);

// Runs `body` under the library's lock, and turns what it throws into a status code and this thread's last error.
template <typename Body>
aclError Call(const char* name, Body body) {
    return CallErased(name, [](void* erased) { (*static_cast<Body*>(erased))(); }, &body);
}

// Prints the finding or hands it to the listener, and returns its text.
std::string Report(const runtime::Finding& finding);
std::string Report(Site site, const char* kind, std::string message, const char* cure);

void PrintKernelOutput(const std::string& text);

// From now on, a failed call is printed.
void PrintFailedCalls();
bool HasPrintedFindings();

struct OpenOperator;

struct Installed {
    std::string host;
    std::string kernel;
    mutable std::shared_ptr<const OpenOperator> open = nullptr;  // from its first call on
};

struct Settings {
    runtime::Soc soc;
    runtime::Options options;
    bool zeroSharedMemory;
    std::map<std::string, Installed> operators;  // by type
};

std::shared_ptr<const Settings> CurrentSettings();

// The live objects of one kind, by the address that the program holds.
template <typename T>
class Handles : public std::map<const void*, std::shared_ptr<T>> {
public:
    // Never destroyed, since programs call ACL from their own destructors.
    static Handles& All() {
        static Handles* const all = new Handles;
        return *all;
    }

    T& Add(T object) {
        auto owned = std::make_shared<T>(std::move(object));
        return *((*this)[owned.get()] = owned);
    }

    const std::shared_ptr<T>& Require(const void* handle, const char* name,
                                      aclError code = ACL_ERROR_RT_INVALID_HANDLE) const {
        const auto found = this->find(handle);
        if (found == this->end()) Refuse(code, "%s was never created, or has been destroyed", name);
        return found->second;
    }
};

}  // namespace opkiln::acl

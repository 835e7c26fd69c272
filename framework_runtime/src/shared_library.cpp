#include "shared_library.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

#include "fault_guard.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

// dlopen answers a name that it has seen with the library that it loaded then, even if the file has been rebuilt
// since. So each new file at one path is asked for under a longer spelling of that path.
std::string SpellingFor(const std::string& path) {
    struct stat status;
    if (stat(path.c_str(), &status) != 0) {
        throw Failure(Failure::Kind::kPackage, "cannot load " + path + ": " + std::strerror(errno));
    }
    static std::mutex mutex;
    static std::map<std::string, std::map<ino_t, size_t>> versions;
    const std::lock_guard<std::mutex> lock(mutex);
    std::map<ino_t, size_t>& seen = versions[path];
    const size_t version = seen.try_emplace(status.st_ino, seen.size()).first->second;
    return (path[0] == '/' ? "" : "./") + std::string(version, '/') + path;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path)
    : path_(path), handle_(dlopen(SpellingFor(path).c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Failure(Failure::Kind::kPackage, std::string("cannot load ") + dlerror());
    InstallFaultHandlers();
}

void* SharedLibrary::FindSymbol(const char* name) const { return dlsym(handle_, name); }

void SharedLibrary::CheckAbi(const char* name, uint32_t version) const {
    if (version == 0) {
        throw Failure(Failure::Kind::kPackage, path_ + " is not the library needed: it does not export " + name);
    }
    if (version > OPKILN_ABI_VERSION) {
        throw Failure(Failure::Kind::kPackage, path_ + " has ABI version " + std::to_string(version) +
                                                   ", but this opkiln loads versions up to " +
                                                   std::to_string(OPKILN_ABI_VERSION) +
                                                   "; upgrade opkiln or rebuild the operator");
    }
}

OpkilnTextSink AppendTo(std::string& text) {
    return {&text, [](void* context, const char* part, size_t bytes) {
                static_cast<std::string*>(context)->append(part, bytes);
            }};
}

OpkilnTextSink AppendLinesTo(std::string& text) {
    return {&text, [](void* context, const char* line, size_t bytes) {
                auto& lines = *static_cast<std::string*>(context);
                if (!lines.empty() && lines.back() != '\n') lines += '\n';
                lines.append(line, bytes);
            }};
}

}  // namespace opkiln::runtime

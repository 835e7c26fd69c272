#include "machine/code_sites.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "machine/findings.h"

// The linker defines these.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

namespace opkiln::sim {
namespace {

// Stands for the file, and the line is then the offset in the image.
const char kCode[] = "code";

// A finding keeps its file's name until the process ends.
struct KnownSites {
    std::mutex mutex;
    std::set<std::string> files;
    std::map<uint32_t, Site> byOffset;
};

std::string OwnImage() {
    Dl_info info;
    link_map* map = nullptr;
    dladdr1(__ehdr_start, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
    return map != nullptr && map->l_name[0] != '\0' ? map->l_name : "/proc/self/exe";
}

// The innermost line of the user's among the calls that are inlined there.
std::pair<std::string, uint32_t> LookUp(uint32_t offset) {
    std::pair<std::string, uint32_t> found{OwnImage(), 0};
    // By descriptor, so that no name passes through the shell.
    const int image = open(found.first.c_str(), O_RDONLY | O_CLOEXEC);
    FILE* frames =
        popen(Format("addr2line -i -e /proc/%d/fd/%d %x 2>/dev/null", getpid(), image, offset).c_str(), "re");
    char text[4096];
    while (frames != nullptr && std::fgets(text, sizeof text, frames) != nullptr) {
        const std::string frame = text;
        const size_t colon = frame.rfind(':');
        const auto line = static_cast<uint32_t>(std::strtoul(text + (colon + 1), nullptr, 10));
        if (found.second == 0 && line != 0 && IsUsersFile(text)) found = {frame.substr(0, colon), line};
    }
    if (frames != nullptr) pclose(frames);
    close(image);
    return found;
}

}  // namespace

Site SiteOfCall(const void* returnAddress) {
    return Site::Here(kCode, static_cast<uint32_t>(static_cast<const char*>(returnAddress) - 1 - __ehdr_start));
}

bool IsInOwnImage(const void* address) { return address >= +__ehdr_start && address < +_end; }

Site Resolve(Site site) {
    if (site.file != kCode) return site;
    static KnownSites& known = *new KnownSites;
    const std::lock_guard lock(known.mutex);
    const auto [entry, isNew] = known.byOffset.try_emplace(site.line);
    if (isNew) {
        const auto [file, line] = LookUp(site.line);
        entry->second = Site::Here(known.files.insert(file).first->c_str(), line);
    }
    return entry->second;
}

}  // namespace opkiln::sim

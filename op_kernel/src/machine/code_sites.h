// Sites that are known only by the address of their code. Finding the line is slow, so it waits for a finding.
#pragma once

#include <cstring>

#include "opkiln/engine/site.h"

namespace opkiln::sim {

inline bool IsUsersFile(const char* path) {
    return std::strncmp(path, "/usr/", 5) != 0 && std::strstr(path, "opkiln/sdk/") == nullptr;
}

// The call that returns to this address, which lies in the same library or program as the engine.
Site SiteOfCall(const void* returnAddress);
bool IsInOwnImage(const void* address);
// The user's line for such a site, or else the library and line 0. Any other site stays as it is.
Site Resolve(Site site);

}  // namespace opkiln::sim

#pragma once

#include <functional>
#include <string>

namespace opkiln::acl {

// Calls `launch` and prints what it returns. Findings are reported, and then thrown as the Refusal of a stream.
void ReportLaunch(const std::function<std::string()>& launch);

}  // namespace opkiln::acl

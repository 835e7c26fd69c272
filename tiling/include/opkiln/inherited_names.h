// CANN's headers bring in these, and existing operators rely on that without saying so. The headers that a small
// operator needs leave them out, so that it compiles fast.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace ge {
using std::string;
using std::vector;
}  // namespace ge

namespace optiling {
using std::string;
using std::vector;
}  // namespace optiling

namespace AscendC {}

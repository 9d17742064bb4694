// CUPTI gives no module for a kernel that was loaded before it was attached and runs only in a
// graph. The driver keeps a copy in this process, which the CRC that samples carry identifies.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace rocnb::cuda {

// Looks for at most a few seconds. It calls CUPTI, so not under the collector's lock.
std::vector<std::string> find_cubins(std::set<uint64_t> crcs);

}  // namespace rocnb::cuda

// The other tools of the SDK in this process, such as PyTorch's Kineto and XLA's profiler.
#pragma once

#include <map>
#include <string>

#include "abi/rocprofiler.h"

namespace rocnb::rocm {

// Each loaded library that exports rocprofiler_configure, by its path. The SDK finds them by
// reading every library from the disk, and this looks only at their symbol tables in memory.
std::map<std::string, abi::Configure> other_tools();

// Changes whenever a library is loaded.
uint64_t libraries_loaded_so_far();

}  // namespace rocnb::rocm

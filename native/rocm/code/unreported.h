// Code that the SDK never reported, because it was loaded before rocnb joined. ROCr still has it.
#pragma once

#include <cstdint>
#include <set>

namespace rocnb::rocm {

// Adds the code objects that hold these addresses to the catalog and to `code_addresses`.
void find_unreported_code(const std::set<uint64_t>& addresses);

// Nothing says when such code is unloaded, so each session finds it anew.
void forget_unreported_code();

}  // namespace rocnb::rocm

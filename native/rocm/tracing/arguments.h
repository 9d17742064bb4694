// Reads a launch's arguments from where its packet says they are.
#pragma once

#include <string>

#include "abi/hsa.h"

namespace rocnb::rocm {

// Empty if the host cannot read them.
std::string read_arguments(const abi::hsa_kernel_dispatch_packet_t& packet, size_t bytes);

}  // namespace rocnb::rocm

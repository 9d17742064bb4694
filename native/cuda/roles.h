// What each CUDA function means to a profile.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/session/runtime_calls.h"

namespace rocnb::cuda {

// The runtime submits its work through the driver, so only the driver's functions count as that.
enum class Role : uint8_t {
  kIgnored,
  kCall,
  kKernel,
  kKernels,
  kCopy,
  kUnload,
  kPause,
  kResume,
  kBeginCapture,
  kEndCapture,
};

// By callback id, for CUPTI's driver domain or its runtime domain.
const std::vector<Role>& roles(uint32_t domain);
// By callback id, for the driver's domain.
const std::vector<runtime_calls::Use>& uses();

}  // namespace rocnb::cuda

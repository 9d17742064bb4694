#include "cuda/code/arguments.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "collector/session/arguments.h"

namespace rocnb::cuda {
namespace {

// The keys of a launch's `extra` list.
constexpr uintptr_t kBufferPointer = 1, kBufferSize = 2;

uint64_t packed(uint64_t x, uint64_t y, uint64_t z) { return x | y << 32 | z << 48; }

std::string from_buffer(void** extra) {
  const char* buffer = nullptr;
  size_t size = 0;
  for (; extra && *extra; extra += 2) {
    if (uintptr_t(extra[0]) == kBufferPointer) buffer = static_cast<const char*>(extra[1]);
    if (uintptr_t(extra[0]) == kBufferSize) size = *static_cast<const size_t*>(extra[1]);
  }
  return buffer ? std::string(buffer, std::min(size, kMostArgumentBytes)) : "";
}

}  // namespace

LaunchCall::LaunchCall(const CUpti_CallbackData& call) {
  std::string_view name = call.functionName;
  name = name.substr(0, name.find("_ptsz"));
  const auto take = [&](const auto& launch, const auto& shape) {
    function = launch.f;
    values = launch.kernelParams;
    blocks = packed(shape.gridDimX, shape.gridDimY, shape.gridDimZ);
    threads = packed(shape.blockDimX, shape.blockDimY, shape.blockDimZ);
  };
  if (!call.functionParams) return;
  if (name == "cuLaunchKernel" || name == "cuLaunchCooperativeKernel") {
    const auto& launch = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
    take(launch, launch);
    if (name == "cuLaunchKernel") extra = launch.extra;
  } else if (name == "cuLaunchKernelEx") {
    const auto& launch = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
    take(launch, *launch.config);
    extra = launch.extra;
  }
}

std::string LaunchCall::arguments(const std::vector<Module::Parameter>& parameters) const {
  if (!values) return from_buffer(extra);
  std::string bytes;
  for (const auto& [ordinal, offset, size] : parameters) {
    if (size_t(offset) + size > kMostArgumentBytes) continue;
    bytes.resize(std::max<size_t>(bytes.size(), offset + size));
    std::memcpy(&bytes[offset], values[ordinal], size);
  }
  return bytes;
}

}  // namespace rocnb::cuda

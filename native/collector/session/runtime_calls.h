// What a session learns from the arguments of runtime calls: graphs and allocations. HIP's
// functions and those of CUDA's driver take the same arguments, so this serves both.
#pragma once

#include <cstdint>
#include <string_view>

namespace rocnb::runtime_calls {

enum class Use : uint8_t {
  kNone,
  kLaunch,
  kLaunchOfWorkItems,
  kLaunchByConfiguration,
  kLaunchOfUnknownSize,
  kBeginCapture,
  kEndCapture,
  kInstantiate,
  kReplay,
  kAllocate,
  kRelease,
};

Use use_of(std::string_view function);

// Takes no lock. A launch matters only while a graph is being captured.
bool matters(Use use);

// When the call has returned. `arguments` is a struct of them, and `kernel` may be empty.
void add(Use use, const void* arguments, int64_t correlation_id, std::string_view kernel = {});

}  // namespace rocnb::runtime_calls

// The arguments of a launch, from the driver call that makes it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/code/module.h"
#include "cuda/libraries.h"

namespace rocnb::cuda {

// What a call was given. `function` is null for a call that launches in another way.
struct LaunchCall {
  explicit LaunchCall(const CUpti_CallbackData& call);
  // As the kernel sees them. Empty if they cannot be told.
  std::string arguments(const std::vector<Module::Parameter>& parameters) const;

  const void* function = nullptr;
  uint64_t blocks = 0, threads = 0;  // all three axes, packed
  void **values = nullptr, **extra = nullptr;
};

}  // namespace rocnb::cuda

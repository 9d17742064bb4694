// How ROCm finds rocnb, without reading every library in the process.
//
// ROCm looks for a global symbol, rocprofiler_configure. But if dlsym finds one as the SDK starts,
// the SDK reads each loaded library whole in search of more, which takes seconds and gigabytes.
// So librocnb_tool.so exports the symbol through a resolver, and that hides it whenever we are the
// ones who start the SDK. We then name all the tools ourselves.
#pragma once

#include <optional>

#include "rocm/sdk.h"

namespace rocnb::rocm {

// Puts rocnb's two entry points among the global symbols.
void become_visible();

// What that resolver answers. It may run inside the loader.
Configure visible_entry_point();

// Whether ROCm's register library gives the runtimes' tables straight to the SDK, and not to us.
bool sdk_is_global();

// Hold this around the call that starts the SDK.
class NamedTools {
 public:
  NamedTools();
  ~NamedTools();
  NamedTools(const NamedTools&) = delete;

 private:
  std::optional<TemporaryVariable> list_;
};

}  // namespace rocnb::rocm

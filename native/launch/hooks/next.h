// The C library's own function behind one that this library stands in for.
#pragma once

#include <dlfcn.h>

// Looked up as the library loads, since a signal handler or a child of vfork cannot. Another
// library's constructor may call it even sooner.
#define ROCNB_NEXT(function)                                                                   \
  decltype(&::function) found_##function;                                                      \
  auto next_##function() {                                                                     \
    if (!found_##function)                                                                     \
      found_##function = reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function)); \
    return found_##function;                                                                   \
  }                                                                                            \
  [[maybe_unused]] const auto early_##function = next_##function()

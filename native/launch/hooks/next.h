// The C library's own function behind one that this library stands in for.
#pragma once

#include <dlfcn.h>

#include <atomic>

// Looked up as the library loads, since a signal handler or a child of vfork cannot. Another
// library's constructor, or a thread that it starts, may call it even sooner.
#define ROCNB_NEXT(function)                                                 \
  std::atomic<void*> found_##function;                                       \
  auto next_##function() {                                                   \
    if (!found_##function) found_##function = dlsym(RTLD_NEXT, #function);   \
    return reinterpret_cast<decltype(&::function)>(found_##function.load()); \
  }                                                                          \
  [[maybe_unused]] const auto early_##function = next_##function()

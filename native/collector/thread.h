// What the collector knows about the calling thread.
#pragma once

#include <cstdint>

#include "collector/layout.h"

namespace rocnb {

int64_t thread_id();

// A forked child's only thread has a new id.
void forget_thread_id();

// The runtime call that this thread is in. Work that it submits inherits these.
struct CurrentCall {
  int64_t correlation_id = kUnknown;
  int32_t stream = kUnknown;
};

CurrentCall& current_call();

}  // namespace rocnb

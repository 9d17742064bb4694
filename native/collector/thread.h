// What the collector knows about the calling thread.
#pragma once

#include <cstdint>
#include <utility>

#include "collector/store/layout.h"

namespace rocnb {

int64_t thread_id();

// A forked child's only thread has a new id.
void forget_thread_id();

// Whether the profiler itself is at work on this thread, so that host hooks leave that out.
bool& is_own_work();

class OwnWork {
 public:
  OwnWork() : before_(std::exchange(is_own_work(), true)) {}
  ~OwnWork() { is_own_work() = before_; }
  OwnWork(const OwnWork&) = delete;

 private:
  bool before_;
};

// The runtime call that this thread is in. Work that it submits inherits these.
struct CurrentCall {
  int64_t correlation_id = kUnknown;
  int32_t stream = kUnknown;
};

CurrentCall& current_call();

// What this thread has done since its last recorded call ended. The next one takes it.
struct SinceLastCall {
  int32_t operators = 0;  // each costs the program a callback
  bool loaded_code = false;
};

SinceLastCall& since_last_call();

}  // namespace rocnb

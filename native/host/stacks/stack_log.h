// Writes sampled stacks into a session: each frame once, and equal samples in a row as one.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <unordered_map>

#include "collector/session/session.h"
#include "host/records.h"
#include "host/stacks/stack.h"

namespace rocnb::host {

// The stretch of time that a sample stands for, and how much of the sampled clock that was.
struct Interval {
  int64_t start_ns, end_ns, time_ns;
};

class StackLog {
 public:
  void add(Session& session, int64_t thread, Stack& stack, Interval interval);
  // Writes the samples that began before this time.
  void flush(Session& session, int64_t before_ns);

 private:
  int32_t node_of(Store& store, const Stack& stack);

  std::map<std::tuple<int32_t, int32_t, int32_t, int32_t, int64_t>, int32_t> nodes_;
  std::unordered_map<int64_t, HostSampleRecord> latest_;
};

}  // namespace rocnb::host

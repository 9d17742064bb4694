// Counts the workers of the DataLoader that a thread is waiting for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "collector/store/layout.h"
#include "host/stacks/tasks.h"

namespace rocnb::host {

class Workers {
 public:
  // Other loaders' workers may be alive too, so only those count that have been at work since the
  // thread began to wait on this line.
  int32_t count(int64_t thread, int32_t line, int64_t now_ns) {
    const bool moved = std::exchange(line_, line) != line;
    if (!moved && now_ns - counted_ns_ < kIntervalNs) return count_;
    counted_ns_ = now_ns;
    std::map<int64_t, int64_t> used = tasks::children_named(thread, "pt_data_worker");
    if (moved) before_ = used;
    int64_t most = 0;
    for (auto& [pid, cpu_ns] : used) most = std::max(most, cpu_ns -= before_[pid]);
    const auto works = [&](const auto& worker) { return worker.second > most / 20; };
    return count_ = most ? std::count_if(used.begin(), used.end(), works) : kUnknown;
  }

 private:
  static constexpr int64_t kIntervalNs = 20'000'000;  // a count reads a file for each child
  int32_t line_ = kUnknown, count_ = kUnknown;
  int64_t counted_ns_ = 0;
  std::map<int64_t, int64_t> before_;
};

}  // namespace rocnb::host

// A clock that is cheap enough to time a lock with, and that stands still while nothing is
// recorded.
#pragma once

#include <atomic>
#include <cstdint>

#include "collector/clock.h"

namespace rocnb::host {

class Ticks {
 public:
  int64_t now() const {
    const int64_t state = state_.load(std::memory_order_relaxed);
    return state & 1 ? raw() - (state >> 1) : state >> 1;
  }

  // One thread at a time.
  void run(bool running) { state_ = running ? (raw() - now()) * 2 + 1 : now() * 2; }

  void calibrate_from_now() { first_ = read_both(); }
  double nanoseconds_each() const {
    const Reading latest = read_both();
    return double(latest.ns - first_.ns) / double(latest.ticks - first_.ticks);
  }

 private:
  struct Reading {
    int64_t ticks, ns;
  };

  static int64_t raw() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return now_ns();
#endif
  }

  // The closest of a few, since the thread may lose its CPU between the two clocks.
  static Reading read_both() {
    Reading best{};
    for (int64_t attempt = 0, narrowest = INT64_MAX; attempt < 3; ++attempt) {
      const int64_t before = raw(), ns = now_ns(), width = raw() - before;
      if (width < narrowest) narrowest = width, best = {before + width / 2, ns};
    }
    return best;
  }

  // Twice the time, if stopped; else twice its distance from the raw clock, plus one.
  std::atomic<int64_t> state_{0};
  Reading first_{};
};

}  // namespace rocnb::host

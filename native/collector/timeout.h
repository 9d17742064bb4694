// A timeout that starts again whenever some work finishes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "collector/clock.h"

namespace rocnb {

class Timeout {
 public:
  explicit Timeout(uint64_t seconds) : seconds_(seconds) {}

  // True once `pending` has reached no new low for that long.
  bool has_expired(size_t pending) {
    if (pending < fewest_) fewest_ = pending, since_ns_ = now_ns();
    return (now_ns() - since_ns_) / 1e9 > seconds_;
  }

 private:
  const uint64_t seconds_;
  size_t fewest_ = SIZE_MAX;
  int64_t since_ns_ = 0;
};

}  // namespace rocnb

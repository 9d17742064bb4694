// A wait that lasts for as long as work keeps finishing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "collector/clock.h"

namespace rocnb {

class Patience {
 public:
  explicit Patience(uint64_t seconds) : seconds_(seconds) {}

  // False once `pending` has reached no new low for that long.
  bool holds(size_t pending) {
    if (pending < fewest_) fewest_ = pending, since_ns_ = now_ns();
    return (now_ns() - since_ns_) / 1e9 <= seconds_;
  }

 private:
  const uint64_t seconds_;
  size_t fewest_ = SIZE_MAX;
  int64_t since_ns_ = 0;
};

}  // namespace rocnb

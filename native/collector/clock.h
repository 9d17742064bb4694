#pragma once

#include <cstdint>
#include <ctime>

namespace rocnb {

// The clock of rocprofiler-sdk's timestamps.
inline int64_t now_ns() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace rocnb

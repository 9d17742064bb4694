// Memory that the SDK keeps until the process ends, for events that it has long delivered.
#pragma once

#include <atomic>
#include <cstdint>

namespace rocnb::rocm {

// On SDK 1.0; benchmarks/tables.py measures the first two.
constexpr uint64_t kRetainedPerSample = 120, kRetainedPerLaunch = 64, kRetainedPerEvent = 56;

inline std::atomic<uint64_t> retained_bytes;

inline void count_retained(uint64_t bytes) {
  retained_bytes.fetch_add(bytes, std::memory_order_relaxed);
}

}  // namespace rocnb::rocm

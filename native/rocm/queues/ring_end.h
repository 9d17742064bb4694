// Keeps the packets that ROCr handles together from running over the end of an intercept queue.
//
// ROCm 7.2's runtime copies such a run into a buffer of 256 packets, and overflows the heap if it
// is longer. A large graph makes a long run, and so do launches that wait for room on the GPU.
#pragma once

#include <cstdint>

#include "rocm/rocr.h"

namespace rocnb::rocm {

// Call before reserving `count` slots, and let nothing else reserve meanwhile. Once in each round
// of the ring it waits for ROCr to take what is there, as a full queue would make it wait anyway.
void clear_ring_end(const hsa_queue_t& queue, uint64_t count, ReserveSlots reserve);

}  // namespace rocnb::rocm

// ROCr's queues, through which a profiler can intercept packets.
#pragma once

#include <vector>

#include "sim/hardware/device.h"

namespace sim {

// What ROCr hands to a profiler.
HsaApiTable& hsa_table();

Queue* create_queue(int gpu);
uint64_t queue_id(const Queue& queue);
int32_t register_interceptor(const hsa_queue_t* queue, PacketHandler handler, void* data);
// Makes it an intercept queue, which alone takes interceptors.
void make_interceptable(const hsa_queue_t* queue);
// As the SDK's inline queues have it: no one else can get between.
void handle_inline(const hsa_queue_t* queue, PacketHandler handler);

// Several launches are one batch, which the interceptors must write at once.
void submit(Queue& queue, const std::vector<Launch>& launches);
void submit_copy(Queue& queue, size_t bytes, Completion on_complete);
// Like a real GPU's, it can return before the completions have been reported.
void wait_until_idle(Queue& queue);

// The handle of a GPU in ROCr, and its id in the driver.
inline HsaHandle rocr_agent(int gpu) { return 9000 + gpu; }
inline uint32_t driver_id(int gpu) { return gpu < 0 ? 0 : 40000 + gpu; }

}  // namespace sim

// The simulated hardware: queues that run packets in real time, and a sampler.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "abi/hsa.h"
#include "abi/rocprofiler.h"
#include "sim/code.h"

namespace sim {

using namespace rocnb::abi;

using Completion = std::function<void(uint64_t start_ns, uint64_t end_ns)>;

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  rocprofiler_dim3_t groups, workgroup;
  uint32_t dynamic_lds_bytes;
  uint64_t dispatch_id = 0;  // the SDK fills these as the packet passes
  Completion on_complete;
  std::function<void(uint64_t log_id)> on_start = nullptr;

  uint64_t group_count() const { return uint64_t{groups.x} * groups.y * groups.z; }
};

struct Queue;

struct Packet {
  hsa_kernel_dispatch_packet_t dispatch;
  Queue* queue;
  Launch* launch;
  uint64_t completion_signal;
};
static_assert(sizeof(Packet) == kPacketBytes);

struct Sample {
  uint64_t time_ns, dispatch_id, code_object_id;
  Outcome outcome;
};

// What the device hands to a profiler, as ROCr does.
HsaApiTable& hsa_table();

Queue* create_queue(int gpu);
uint64_t queue_id(const Queue& queue);
// Several launches are one batch, which the interceptor must write at once.
void submit(Queue& queue, const std::vector<Launch>& launches);
void submit_copy(Queue& queue, size_t bytes, Completion on_complete);
// Like a real GPU's, it can return before the completions have been reported.
void wait_until_idle(Queue& queue);

// An interval of zero stops sampling.
void set_sampling(int gpu, uint64_t interval_ns);
std::vector<Sample> take_samples(int gpu);

}  // namespace sim

// The simulated hardware: it runs packets in real time, and has a sampler.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "abi/hsa.h"
#include "abi/rocprofiler.h"
#include "sim/hardware/code.h"

namespace sim {

using namespace rocnb::abi;

using Completion = std::function<void(uint64_t start_ns, uint64_t end_ns)>;

struct Queue;

struct Launch {
  std::shared_ptr<const Kernel> kernel;
  rocprofiler_dim3_t groups, workgroup;
  uint32_t dynamic_lds_bytes;
  uint64_t dispatch_id = 0;  // the SDK fills these as the packet passes
  Completion on_complete;
  std::function<void(uint64_t log_id)> on_start = nullptr;
  std::shared_ptr<const std::string> arguments = nullptr;
  Queue* queue = nullptr;

  uint64_t group_count() const { return uint64_t{groups.x} * groups.y * groups.z; }
};

// The GPU's side of a queue.
struct Ring {
  int gpu;
  uint32_t doorbell;
  std::atomic<uint64_t> busy_until{0};
};

struct Packet {
  hsa_kernel_dispatch_packet_t dispatch;
  Launch* launch;
  uint64_t completion_signal;
};
static_assert(sizeof(Packet) == kPacketBytes);

inline bool is_marker(const Packet& packet) {
  return packet.dispatch.header == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
         uint8_t(packet.dispatch.setup) == kInterceptMarkerFormat;
}

struct Sample {
  uint64_t time_ns, dispatch_id, code_object_id, load_base;
  uint32_t doorbell, slot;
  uint64_t exec_mask;
  uint32_t wave_count;
  Outcome outcome;
};

// Runs `action` on the one thread that also reports completions.
void run_later(uint64_t delay_ns, std::function<void()> action);
void run_launch(Ring& ring, uint32_t slot, Launch launch);
void run_copy(Ring& ring, size_t bytes, Completion on_complete);

// An interval of zero stops sampling.
void set_sampling(int gpu, uint64_t interval_ns);
std::vector<Sample> take_samples(int gpu);

}  // namespace sim

// Sees each packet of an intercept queue before the SDK does.
//
// When a queue is full, ROCr shows its packets late and on another thread. The gate notes each
// submission when its slot is reserved, so that the launch is still judged by that moment.
#pragma once

#include <cstddef>
#include <optional>
#include <set>

#include "collector/session/session.h"
#include "rocm/rocr.h"

namespace rocnb::rocm {

// Call whenever the SDK has put its own entries into the table.
void install_gate(HsaApiTable& table, RegisterInterceptor register_interceptor);

void watch_queues(bool watch);
// Whether the packets that this thread is handling may belong to a session.
bool packets_are_watched();

// ROCr's handles of the GPUs on which the process has made a queue.
std::set<HsaHandle> agents_with_queues();
// Whether every queue passes the gate. The SDK's inline queues do not.
bool all_queues_are_gated();
// Whether, while watching, work went to queues that do not pass, and the SDK reported none of it.
bool work_went_unreported();

class LaunchGuard {
 public:
  virtual ~LaunchGuard() = default;
  // Before the SDK sees a recorded launch. With `may_wait`, earlier ones can finish meanwhile.
  virtual void before_packet(const hsa_kernel_dispatch_packet_t& packet, bool may_wait) = 0;
};

// While there is a guard, the SDK handles one queue's packets at a time. Null removes it.
void guard_launches(LaunchGuard* guard);

// Slots reserved while watching, whose packets the SDK has not seen yet.
size_t queued_submissions();
void abandon_queued_submissions();

struct GatedLaunch {
  const hsa_kernel_dispatch_packet_t* packet;
  std::optional<Submission> submission;  // missing if the gate did not see it being submitted
  uint64_t ticket;                       // of its marker in `ring_slots`, or zero
};

// Call once for each launch that the SDK reports. Null if that did not pass the gate.
const GatedLaunch* next_gated_launch();

}  // namespace rocnb::rocm

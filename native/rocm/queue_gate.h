// Stands between ROCr's queues and the SDK's packet handler, for two reasons.
//
// Once PC sampling is configured, the SDK taxes every launch, even while stopped. Between
// sessions the gate lets packets go around it.
//
// When a queue is full, ROCr shows packets to the SDK late and on another thread. The gate notes
// the submission when its slot is reserved, so that the launch is still judged by that moment.
#pragma once

#include <cstddef>
#include <vector>

#include "abi/hsa.h"
#include "collector/session.h"
#include "rocm/sdk.h"

namespace rocnb::rocm {

// Call before the SDK sees the table. Leaves a table of an unknown version alone.
void install_queue_gate(HsaApiTable& table);

// Call once the SDK has copied the table: other callers' handlers are no business of the gate.
void restore_register_for_others(HsaApiTable& table);

// Packets go around the SDK only while no other tool has a context running.
void allow_bypass(const std::vector<Handle>& own_contexts);
bool gate_is_installed();
bool launches_can_bypass();

void watch_queues(bool watch, bool for_samples = false);

class LaunchGuard {
 public:
  virtual ~LaunchGuard() = default;
  // Before the SDK sees a recorded launch. With `may_wait`, earlier ones can finish meanwhile.
  virtual void before_packet(const hsa_kernel_dispatch_packet_t& packet, bool may_wait) = 0;
};

// While there is a guard, the SDK is shown one packet at a time. Null removes it.
void guard_launches(LaunchGuard* guard);

// Slots reserved while watching, whose packets the SDK has not seen yet.
size_t queued_submissions();
void abandon_queued_submissions();
// Only during the SDK's handling of a packet that the gate saw being submitted; else null.
const Submission* submission_of_current_packet();

}  // namespace rocnb::rocm

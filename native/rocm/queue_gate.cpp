#include "rocm/queue_gate.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "collector/collector.h"

namespace rocnb::rocm {
namespace {

struct Reservation {
  uint64_t end;
  Submission submission;
};

struct Queue {
  const void* address;
  PacketHandler sdk_handler = nullptr;
  void* sdk_data = nullptr;
  // Slots before this one, if they have no reservation, were taken outside a session.
  std::atomic<uint64_t> unwatched_end{0};
  std::atomic<size_t> reserved{0};
  std::mutex mutex;
  std::map<uint64_t, Reservation> reservations;  // by first slot
  Queue* next = nullptr;
};

// A list that only grows, so that launches search it without a lock.
std::atomic<Queue*> queues;
std::mutex registration;
std::atomic<bool> installed, watching, wants_samples;
std::atomic<LaunchGuard*> launch_guard;
std::mutex handling;
std::atomic<const std::vector<Handle>*> other_contexts;
RegisterInterceptor register_with_runtime;
std::array<ReserveSlots, 4> reserve_in_runtime;
thread_local const Submission* current_submission;
thread_local std::vector<char>* unwritten;
thread_local bool keeps_markers;

Queue* find_queue(const void* address) {
  Queue* queue = queues;
  while (queue && queue->address != address) queue = queue->next;
  return queue;
}

void forget_reservations(Queue& queue) {
  const std::lock_guard lock(queue.mutex);
  queue.reservations.clear();
  queue.reserved = 0;
}

template <size_t kOrdering>
uint64_t reserve_slots(const void* address, uint64_t count) {
  const uint64_t first = reserve_in_runtime[kOrdering](address, count);
  Queue* queue = count ? find_queue(address) : nullptr;
  if (!queue) return first;
  if (!watching) {
    queue->unwatched_end = first + count;
    return first;
  }
  const Reservation reservation{first + count, collector::submission()};
  const std::lock_guard lock(queue->mutex);
  queue->reservations.emplace(first, reservation);
  queue->reserved = queue->reservations.size();
  return first;
}

std::optional<Submission> submission_of(Queue& queue, uint64_t slot) {
  if (!queue.reserved) return std::nullopt;
  const std::lock_guard lock(queue.mutex);
  const auto after = queue.reservations.upper_bound(slot);
  if (after == queue.reservations.begin() || std::prev(after)->second.end <= slot)
    return std::nullopt;
  return std::prev(after)->second.submission;
}

void retire_through(Queue& queue, uint64_t slot) {
  const std::lock_guard lock(queue.mutex);
  auto& reservations = queue.reservations;
  while (!reservations.empty() && reservations.begin()->second.end <= slot + 1)
    reservations.erase(reservations.begin());
  queue.reserved = reservations.size();
}

bool sdk_is_needed_by_others() {
  const auto* contexts = other_contexts.load();
  return !contexts || std::any_of(contexts->begin(), contexts->end(), [](Handle context) {
    int active = 0;
    sdk().context_is_active(context, &active);
    return active != 0;
  });
}

void consult_guard(const void* packet, const Submission& submission) {
  LaunchGuard* const guard = launch_guard;
  const auto& dispatch = *static_cast<const hsa_kernel_dispatch_packet_t*>(packet);
  if (!guard || (dispatch.header & 0xff) != HSA_PACKET_TYPE_KERNEL_DISPATCH) return;
  // A launch that had to queue for room is shown on the thread that reports completions.
  const bool on_own_thread = submission.thread == thread_id();
  guard->before_packet(dispatch, on_own_thread && (!unwritten || unwritten->empty()));
}

void on_packet(Queue& queue, const void* packet, uint64_t slot, PacketWriter write) {
  static const Submission outside_session;
  const std::optional<Submission> submission = submission_of(queue, slot);
  const bool ours = submission || (watching && slot >= queue.unwatched_end);
  if (!ours && !sdk_is_needed_by_others()) return write(packet, 1);
  std::unique_lock turn(handling, std::defer_lock);
  if (launch_guard) turn.lock();
  if (submission && submission->recording) consult_guard(packet, *submission);
  current_submission = submission ? &*submission : ours ? nullptr : &outside_session;
  queue.sdk_handler(packet, 1, slot, queue.sdk_data, write);
  current_submission = nullptr;
  // Only now, so that the launch is always either in the backlog or in the session.
  if (submission) retire_through(queue, slot);
}

void hold_back(const void* packets, uint64_t count) {
  const auto* bytes = static_cast<const char*>(packets);
  for (const char* packet = bytes; packet < bytes + count * kPacketBytes; packet += kPacketBytes) {
    const bool is_marker = packet[0] == 0 && uint8_t(packet[2]) == kInterceptMarkerFormat;
    if (!is_marker || keeps_markers)
      unwritten->insert(unwritten->end(), packet, packet + kPacketBytes);
  }
}

void on_packets(const void* packets, uint64_t count, uint64_t first, void* data,
                PacketWriter write) {
  Queue& queue = *static_cast<Queue*>(data);
  // The SDK's marker ties samples to their launch. Once a queue has wrapped, each costs a flush.
  keeps_markers = !watching || wants_samples || sdk_is_needed_by_others();
  if (count == 1 && keeps_markers) return on_packet(queue, packets, first, write);
  // A batch must be written at once: into a nearly full queue, ROCr lets a later write overtake.
  std::vector<char> batch;
  std::vector<char>* const outer = std::exchange(unwritten, &batch);
  for (uint64_t i = 0; i < count; ++i)
    on_packet(queue, static_cast<const char*>(packets) + i * kPacketBytes, first + i, hold_back);
  unwritten = outer;
  if (!batch.empty()) write(batch.data(), batch.size() / kPacketBytes);
}

int32_t register_interceptor(void* address, PacketHandler handler, void* data) {
  const std::lock_guard lock(registration);
  // A new queue may have a destroyed one's address.
  Queue* queue = find_queue(address);
  if (!queue) {
    queue = new Queue;
    queue->address = address;
    queue->next = queues;
    queues = queue;
  }
  forget_reservations(*queue);
  queue->unwatched_end = 0;
  queue->sdk_handler = handler;
  queue->sdk_data = data;
  return register_with_runtime(address, on_packets, queue);
}

template <typename Table>
bool is_known(const Table* table, int32_t major_version) {
  return table && table->version.major_id == uint32_t(major_version) &&
         table->version.minor_id >= sizeof(Table);
}

}  // namespace

void install_queue_gate(HsaApiTable& table) {
  if (installed || !is_known(&table, HSA_API_TABLE_MAJOR_VERSION) ||
      !is_known(table.core_, HSA_CORE_API_TABLE_MAJOR_VERSION) ||
      !is_known(table.amd_ext_, HSA_AMD_EXT_API_TABLE_MAJOR_VERSION))
    return;
  CoreApiTable& core = *table.core_;
  reserve_in_runtime = {
      std::exchange(core.hsa_queue_add_write_index_scacq_screl_fn, reserve_slots<0>),
      std::exchange(core.hsa_queue_add_write_index_scacquire_fn, reserve_slots<1>),
      std::exchange(core.hsa_queue_add_write_index_relaxed_fn, reserve_slots<2>),
      std::exchange(core.hsa_queue_add_write_index_screlease_fn, reserve_slots<3>)};
  register_with_runtime =
      std::exchange(table.amd_ext_->hsa_amd_queue_intercept_register_fn, register_interceptor);
  installed = true;
}

void restore_register_for_others(HsaApiTable& table) {
  auto& entry = table.amd_ext_->hsa_amd_queue_intercept_register_fn;
  if (installed && entry == register_interceptor) entry = register_with_runtime;
}

void allow_bypass(const std::vector<Handle>& own_contexts) {
  // The SDK has no list of contexts, but it numbers them in sequence: other tools' adjoin ours.
  if (own_contexts.empty() || own_contexts.back() - own_contexts.front() != own_contexts.size() - 1)
    return;
  auto* others = new std::vector<Handle>;
  int active;
  const auto exists = [&](Handle context) {
    return sdk().context_is_active(context, &active) == ROCPROFILER_STATUS_SUCCESS;
  };
  for (Handle before = own_contexts.front() - 1; exists(before); --before)
    others->push_back(before);
  for (Handle after = own_contexts.back() + 1; exists(after); ++after) others->push_back(after);
  other_contexts = others;
}

bool gate_is_installed() { return installed; }

bool launches_can_bypass() { return installed && other_contexts; }

void watch_queues(bool watch, bool for_samples) {
  wants_samples = for_samples;
  watching = watch;
}

void guard_launches(LaunchGuard* guard) {
  if (launch_guard == guard) return;
  const std::lock_guard lock(handling);
  launch_guard = guard;
}

size_t queued_submissions() {
  size_t count = 0;
  for (Queue* queue = queues; queue; queue = queue->next) count += queue->reserved;
  return count;
}

void abandon_queued_submissions() {
  for (Queue* queue = queues; queue; queue = queue->next) forget_reservations(*queue);
}

const Submission* submission_of_current_packet() { return current_submission; }

}  // namespace rocnb::rocm

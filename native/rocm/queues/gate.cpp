#include "rocm/queues/gate.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "collector/collector.h"
#include "rocm/queues/event_loop.h"
#include "rocm/queues/ring_end.h"
#include "rocm/sampling/ring_slots.h"

namespace rocnb::rocm {
namespace {

struct Reservation {
  uint64_t end;
  Submission submission;
};

struct Queue {
  const hsa_queue_t* address;
  uint64_t id;  // a new queue may have a destroyed one's address
  HsaHandle agent = 0;
  uint64_t doorbell = 0;
  bool gated = false;
  std::mutex reserving;
  // Slots before this one, if they have no reservation, were taken outside a session.
  std::atomic<uint64_t> unwatched_end{0};
  std::atomic<size_t> reserved{0};
  std::mutex mutex;
  std::map<uint64_t, Reservation> reservations;  // by first slot
  Queue* next = nullptr;
};

struct Batch {
  std::vector<GatedLaunch> launches;
  size_t reported = 0;
};

// A list that only grows, so that launches search it without a lock.
std::atomic<Queue*> queues;
std::atomic<bool> installed, watching, saw_ungated_work, saw_ungated_launch;
std::atomic<LaunchGuard*> launch_guard;
std::mutex registration, handling;
RegisterInterceptor register_with_runtime;
CreateQueue create_in_runtime;
std::array<ReserveSlots, 4> reserve_in_runtime;
thread_local Batch* current_batch;

std::optional<Submission> submission_of(Queue& queue, uint64_t slot) {
  if (queue.reserved) {
    const std::lock_guard lock(queue.mutex);
    const auto after = queue.reservations.upper_bound(slot);
    if (after != queue.reservations.begin() && std::prev(after)->second.end > slot)
      return std::prev(after)->second.submission;
  }
  return slot < queue.unwatched_end ? std::optional(Submission{}) : std::nullopt;
}

void retire_before(Queue& queue, uint64_t slot) {
  const std::lock_guard lock(queue.mutex);
  auto& reservations = queue.reservations;
  while (!reservations.empty() && reservations.begin()->second.end <= slot)
    reservations.erase(reservations.begin());
  queue.reserved = reservations.size();
}

bool is_launch(const Packet& packet) {
  const uint8_t type = packet.header & 0xff;
  return type == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
         (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet.format == kExtendedDispatchFormat);
}

void on_packets(const void* given, uint64_t count, uint64_t first, void* data, PacketWriter write) {
  Queue& queue = *static_cast<Queue*>(data);
  if (!watching && !queue.reserved) return write(given, count);
  std::unique_lock turn(handling, std::defer_lock);
  if (launch_guard) turn.lock();
  LaunchGuard* const guard = turn ? launch_guard.load() : nullptr;
  const auto* packets = static_cast<const Packet*>(given);
  const bool marks = ring_slots().is_following();
  Batch batch;
  std::vector<Packet> marked;
  for (uint64_t i = 0; i < count; ++i) {
    if (is_launch(packets[i])) {
      GatedLaunch& launch = batch.launches.emplace_back(
          GatedLaunch{reinterpret_cast<const hsa_kernel_dispatch_packet_t*>(&packets[i]),
                      submission_of(queue, first + i), 0});
      // A launch that had to queue for room is shown on the thread that reports completions.
      if (guard && launch.submission && launch.submission->recording)
        guard->before_packet(
            *launch.packet, launch.submission->thread == thread_id() && batch.launches.size() == 1);
      if (marks) marked.push_back(ring_slots().marker(queue.doorbell, launch.ticket));
    }
    if (marks) marked.push_back(packets[i]);
  }
  Batch* const outer = std::exchange(current_batch, &batch);
  // A batch must be written at once: into a nearly full queue, ROCr lets a later write overtake.
  write(marks ? marked.data() : packets, marks ? marked.size() : count);
  current_batch = outer;
  // Only now, so that a launch is always either in the backlog or in the session.
  retire_before(queue, first + count);
}

Queue* find_queue(const hsa_queue_t* address) {
  Queue* queue = queues;
  while (queue && (queue->address != address || queue->id != address->id)) queue = queue->next;
  return queue;
}

// ROCr runs a queue's interceptors from the last to the first, so ours comes before the SDK's.
Queue& follow(const hsa_queue_t* address) {
  if (Queue* known = find_queue(address)) return *known;
  const std::lock_guard lock(registration);
  if (Queue* known = find_queue(address)) return *known;
  auto* queue = new Queue;
  queue->address = address;
  queue->id = address->id;
  rocr().hsa_amd_queue_get_info(address, HSA_AMD_QUEUE_INFO_AGENT, &queue->agent);
  rocr().hsa_amd_queue_get_info(address, HSA_AMD_QUEUE_INFO_DOORBELL_ID, &queue->doorbell);
  queue->gated = register_with_runtime(address, on_packets, queue) == HSA_STATUS_SUCCESS;
  queue->next = queues;
  return *(queues = queue);
}

int32_t create_queue(HsaHandle agent, uint32_t size, uint32_t type, QueueErrorHandler on_error,
                     void* data, uint32_t scratch, uint32_t lds, hsa_queue_t** queue) {
  int32_t status;
  create_without_spin([&] {
    status = create_in_runtime(agent, size, type, on_error, data, scratch, lds, queue);
    return status == HSA_STATUS_SUCCESS && follow(*queue).gated;
  });
  return status;
}

// Queues that were made in other ways, or before rocnb joined, are met here.
template <size_t kOrdering>
uint64_t reserve_slots(const hsa_queue_t* address, uint64_t count) {
  const ReserveSlots reserve = reserve_in_runtime[kOrdering];
  Queue& queue = follow(address);
  if (!queue.gated || !count) {
    if (watching && count) saw_ungated_work = true;
    return reserve(address, count);
  }
  std::unique_lock turn(queue.reserving);
  clear_ring_end(*address, count, reserve);
  const uint64_t first = reserve(address, count);
  if (!watching) {
    queue.unwatched_end = first + count;
    return first;
  }
  turn.unlock();
  const Reservation reservation{first + count, collector::submission()};
  const std::lock_guard lock(queue.mutex);
  queue.reservations.emplace(first, reservation);
  queue.reserved = queue.reservations.size();
  return first;
}

// Later SDKs restore the table and fill it again whenever another tool joins.
template <typename Function>
void wrap(Function& entry, Function ours, Function& wrapped) {
  if (entry != ours) wrapped = std::exchange(entry, ours);
}

}  // namespace

void install_gate(HsaApiTable& table, RegisterInterceptor register_interceptor) {
  if (!installed.exchange(true)) {
    register_with_runtime = register_interceptor;
    reserve_event_places();
  }
  CoreApiTable& core = *table.core_;
  wrap(core.hsa_queue_create_fn, create_queue, create_in_runtime);
  wrap(core.hsa_queue_add_write_index_scacq_screl_fn, reserve_slots<0>, reserve_in_runtime[0]);
  wrap(core.hsa_queue_add_write_index_scacquire_fn, reserve_slots<1>, reserve_in_runtime[1]);
  wrap(core.hsa_queue_add_write_index_relaxed_fn, reserve_slots<2>, reserve_in_runtime[2]);
  wrap(core.hsa_queue_add_write_index_screlease_fn, reserve_slots<3>, reserve_in_runtime[3]);
}

void watch_queues(bool watch) {
  if (watch) saw_ungated_work = saw_ungated_launch = false;
  watching = watch;
}

bool packets_are_watched() { return watching || current_batch; }

std::set<HsaHandle> agents_with_queues() {
  std::set<HsaHandle> agents;
  for (Queue* queue = queues; queue; queue = queue->next) agents.insert(queue->agent);
  return agents;
}

bool all_queues_are_gated() {
  for (Queue* queue = queues; queue; queue = queue->next)
    if (!queue->gated) return false;
  return installed;
}

bool work_went_unreported() { return saw_ungated_work.exchange(false) && !saw_ungated_launch; }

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
  for (Queue* queue = queues; queue; queue = queue->next) retire_before(*queue, UINT64_MAX);
}

const GatedLaunch* next_gated_launch() {
  Batch* const batch = current_batch;
  if (batch && batch->reported < batch->launches.size()) return &batch->launches[batch->reported++];
  saw_ungated_launch = true;
  return nullptr;
}

}  // namespace rocnb::rocm

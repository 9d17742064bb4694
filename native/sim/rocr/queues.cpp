#include "sim/rocr/queues.h"

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "sim/config.h"

namespace sim {

struct Queue : hsa_queue_t {
  Ring ring{};
  std::vector<Packet> slots;  // only a profiler's padding is ever written here
  bool interceptable = false;
  std::vector<std::pair<PacketHandler, void*>> interceptors;
  mutable std::atomic<uint64_t> write_index{0}, read_index{0};
  uint64_t ring_index = 0;
  std::atomic<uint64_t> unhandled{0};
  std::mutex submitting;
};

namespace {

constexpr uint64_t kFullQueueDelayNs = 2'000'000;
// ROCm 7.2's runtime corrupts its heap if more than this many packets wrap at once.
constexpr uint64_t kStagingPackets = 256;

struct Cursor {
  Queue* queue;
  uint64_t slot;
  size_t interceptors_left;
  int writes;
};
thread_local Cursor cursor;

Queue& queue_of(const hsa_queue_t* queue) {
  return *const_cast<Queue*>(static_cast<const Queue*>(queue));
}

hsa_kernel_dispatch_packet_t describe(const Launch& launch) {
  const auto [x, y, z] = launch.workgroup;
  const auto [groups_x, groups_y, groups_z] = launch.groups;
  // A launch of clusters is a vendor's packet.
  const bool extended = setting("cluster_launches").has_value();
  return {uint16_t(extended ? HSA_PACKET_TYPE_VENDOR_SPECIFIC : HSA_PACKET_TYPE_KERNEL_DISPATCH),
          3,
          uint16_t(x),
          uint16_t(y),
          uint16_t(z),
          0,
          x * groups_x,
          y * groups_y,
          z * groups_z,
          0,
          0,
          launch.kernel->id,
          launch.arguments ? launch.arguments->data() : nullptr};
}

void write_to_ring(Queue& queue, const Packet* packets, uint64_t count) {
  if (++cursor.writes > 1) std::abort();  // on a real queue, they could have changed places
  for (const Packet* packet = packets; packet < packets + count; ++packet) {
    if (is_marker(*packet)) {
      const auto* marker = reinterpret_cast<const amd_aql_intercept_marker_s*>(packet);
      marker->callback(marker, &queue, queue.ring_index);
    } else {
      const std::unique_ptr<Launch> launch(packet->launch);
      run_launch(queue.ring, queue.ring_index++ % queue.size, std::move(*launch));
    }
  }
}

void write_packets(const void* packets, uint64_t count) {
  Queue& queue = *cursor.queue;
  if (!cursor.interceptors_left)
    return write_to_ring(queue, static_cast<const Packet*>(packets), count);
  const auto [handler, data] = queue.interceptors[--cursor.interceptors_left];
  handler(packets, count, cursor.slot, data, write_packets);
  ++cursor.interceptors_left;
}

uint64_t reserve_slots(const hsa_queue_t* queue, uint64_t count) {
  return queue_of(queue).write_index.fetch_add(count);
}

int32_t create_plain_queue(HsaHandle agent, uint32_t, uint32_t, QueueErrorHandler, void*, uint32_t,
                           uint32_t, hsa_queue_t** created) {
  static std::atomic<uint64_t> count;
  auto* queue = new Queue{};
  queue->id = ++count;
  queue->size = number_setting("queue_size", 16384);
  queue->slots.resize(queue->size);
  queue->base_address = queue->slots.data();
  queue->doorbell_signal = reinterpret_cast<HsaHandle>(queue);
  queue->ring.gpu = agent - rocr_agent(0);
  queue->ring.doorbell = queue->id % 1024;
  *created = queue;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

HsaApiTable& hsa_table() {
  static CoreApiTable core{{HSA_CORE_API_TABLE_MAJOR_VERSION, sizeof core, 0, 0},
                           {},
                           create_plain_queue,
                           {},
                           reserve_slots,
                           reserve_slots,
                           reserve_slots,
                           reserve_slots};
  static AmdExtTable extension{
      {HSA_AMD_EXT_API_TABLE_MAJOR_VERSION, sizeof extension, 0, 0}, {}, register_interceptor};
  static HsaApiTable table{
      {uint32_t(number_setting("hsa_table", HSA_API_TABLE_MAJOR_VERSION)), sizeof table, 0, 0},
      &core,
      &extension};
  return table;
}

Queue* create_queue(int gpu) {
  hsa_queue_t* queue;
  hsa_table().core_->hsa_queue_create_fn(rocr_agent(gpu), 0, 0, nullptr, nullptr, 0, 0, &queue);
  return &queue_of(queue);
}

uint64_t queue_id(const Queue& queue) { return queue.id; }

int32_t register_interceptor(const hsa_queue_t* queue, PacketHandler handler, void* data) {
  if (!queue_of(queue).interceptable) return HSA_STATUS_ERROR;
  queue_of(queue).interceptors.emplace_back(handler, data);
  return HSA_STATUS_SUCCESS;
}

void make_interceptable(const hsa_queue_t* queue) { queue_of(queue).interceptable = true; }

void handle_inline(const hsa_queue_t* queue, PacketHandler handler) {
  queue_of(queue).interceptors.emplace_back(handler, nullptr);
}

void submit(Queue& queue, const std::vector<Launch>& launches) {
  const std::lock_guard one_at_a_time(queue.submitting);
  std::vector<Packet> packets;
  for (const Launch& launch : launches) {
    packets.push_back({describe(launch), new Launch(launch), 0});
    packets.back().launch->queue = &queue;
  }
  const uint64_t count = packets.size();
  const uint64_t slot = hsa_table().core_->hsa_queue_add_write_index_screlease_fn(&queue, count);
  if (queue.interceptable && count > kStagingPackets && slot % queue.size + count > queue.size)
    std::abort();
  ++queue.unhandled;
  const auto handle = [&queue, packets, slot] {
    cursor = {&queue, slot, queue.interceptors.size(), 0};
    write_packets(packets.data(), packets.size());
    queue.read_index = slot + packets.size();
    --queue.unhandled;
  };
  if (!setting("full_queues") || !queue.interceptable) return handle();
  run_later(kFullQueueDelayNs, handle);
}

void submit_copy(Queue& queue, size_t bytes, Completion on_complete) {
  run_copy(queue.ring, bytes, std::move(on_complete));
}

void wait_until_idle(Queue& queue) {
  while (queue.unhandled || now_ns() < queue.ring.busy_until)
    std::this_thread::sleep_for(std::chrono::microseconds(50));
}

SIM_EXPORT int32_t hsa_amd_queue_get_info(const hsa_queue_t* queue, int32_t attribute,
                                          void* value) {
  const Ring& ring = queue_of(queue).ring;
  *static_cast<uint64_t*>(value) =
      attribute == HSA_AMD_QUEUE_INFO_AGENT ? rocr_agent(ring.gpu) : ring.doorbell * 8;
  return HSA_STATUS_SUCCESS;
}

SIM_EXPORT uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
  return queue_of(queue).read_index;
}

SIM_EXPORT uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t* queue) {
  return queue_of(queue).write_index;
}

// Doorbells are the only signals here. Ringing one takes the padding that is next in the queue.
SIM_EXPORT void hsa_signal_store_screlease(HsaHandle doorbell, int64_t last) {
  Queue& queue = *reinterpret_cast<Queue*>(doorbell);
  if (queue.unhandled) return;
  for (; int64_t(queue.read_index) <= last; ++queue.read_index, ++queue.ring_index)
    if (std::exchange(queue.slots[queue.read_index % queue.size].dispatch.header, 0) !=
        HSA_PACKET_TYPE_BARRIER_AND)
      std::abort();
}

}  // namespace sim

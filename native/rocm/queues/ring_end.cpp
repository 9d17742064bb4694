#include "rocm/queues/ring_end.h"

#include <chrono>
#include <cstring>
#include <thread>

namespace rocnb::rocm {
namespace {

// The doorbell lets this thread do the work, in case it is the one that ROCr would leave it to.
void drain(const hsa_queue_t& queue, uint64_t end) {
  for (bool first = true; rocr().hsa_queue_load_read_index_scacquire(&queue) < end; first = false) {
    if (!first) std::this_thread::sleep_for(std::chrono::microseconds(50));
    rocr().hsa_signal_store_screlease(queue.doorbell_signal, end - 1);
  }
}

// With no signals and no flags, a barrier packet does nothing.
void write_empty_packet(Packet& slot) {
  std::memset(&slot.format, 0, sizeof slot - sizeof slot.header);
  __atomic_store_n(&slot.header, HSA_PACKET_TYPE_BARRIER_AND, __ATOMIC_RELEASE);
}

}  // namespace

void clear_ring_end(const hsa_queue_t& queue, uint64_t count, ReserveSlots reserve) {
  const uint64_t next = rocr().hsa_queue_load_write_index_relaxed(&queue);
  const uint64_t used = next & (queue.size - 1), left = queue.size - used;
  if (used && count <= left) return;
  drain(queue, next);
  if (!used) return;
  reserve(&queue, left);
  for (uint64_t slot = used; slot < queue.size; ++slot)
    write_empty_packet(static_cast<Packet*>(queue.base_address)[slot]);
  drain(queue, next + left);
}

}  // namespace rocnb::rocm

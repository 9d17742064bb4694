#include "rocm/sampling/ring_slots.h"

#include <algorithm>

#include "collector/clock.h"
#include "collector/store/layout.h"

namespace rocnb::rocm {
namespace {

// How far the GPU's times may lie from the host's, and a sample's from its launch's.
constexpr int64_t kHostSkewNs = 1'000'000, kGpuSkewNs = 20'000;
// The SDK may put packets of its own between a marker and its launch.
constexpr uint64_t kMostInsertedPackets = 16;

}  // namespace

void RingSlots::follow(bool follow) {
  const std::lock_guard lock(mutex_);
  following_ = follow;
  named_ = {};
  running_ = {};
  rings_ = {};
}

Packet RingSlots::marker(uint64_t doorbell, uint64_t& ticket) {
  ticket = ++tickets_;
  return {
      HSA_PACKET_TYPE_VENDOR_SPECIFIC, kInterceptMarkerFormat, {}, on_marker, {ticket, doorbell}};
}

void RingSlots::name(uint64_t ticket, int16_t gpu, int64_t dispatch_id) try {
  const std::lock_guard lock(mutex_);
  if (following_) named_[ticket] = {gpu, dispatch_id};
} catch (const std::bad_alloc&) {
  // Its samples are then placed by their address and time.
}

void RingSlots::on_marker(const Packet* marker, hsa_queue_t* queue, uint64_t index) try {
  RingSlots& self = ring_slots();
  const std::lock_guard lock(self.mutex_);
  const auto named = self.named_.extract(marker->user_data[0]);
  if (!named) return;
  const auto [gpu, dispatch_id] = named.mapped();
  Ring& ring = self.rings_[{gpu, doorbell_number(marker->user_data[1])}];
  ring.size = queue->size;
  // A new queue with a destroyed one's doorbell counts from zero again.
  const uint64_t last = ring.launches.empty() ? 0 : ring.launches.back().index;
  if (index < last) index += (last - index + ring.size) / ring.size * ring.size;
  self.running_[dispatch_id] =
      &ring.launches.emplace_back(Launch{dispatch_id, index, now_ns(), 0, 0});
} catch (const std::bad_alloc&) {
}

void RingSlots::complete(int64_t dispatch_id, int64_t start_ns, int64_t end_ns) {
  if (!following_) return;
  const std::lock_guard lock(mutex_);
  if (const auto launch = running_.extract(dispatch_id)) {
    launch.mapped()->start_ns = start_ns;
    launch.mapped()->end_ns = end_ns;
  }
}

const RingSlots::Launch* RingSlots::Ring::launch_at(uint64_t index) const {
  const auto after = std::partition_point(launches.begin(), launches.end(),
                                          [&](const Launch& one) { return one.index <= index; });
  if (after == launches.begin() || index - std::prev(after)->index > kMostInsertedPackets)
    return nullptr;
  return &*std::prev(after);
}

// A slot holds another launch in each round of the ring, and a full queue writes the next one while
// the last still runs. So the time decides.
std::optional<int64_t> RingSlots::find(int16_t gpu, const RawSample& sample, bool last) {
  const std::lock_guard lock(mutex_);
  const auto found = rings_.find({gpu, doorbell_number(sample)});
  if (found == rings_.end()) return kUnknown;
  const Ring& ring = found->second;
  const int64_t time_ns = sample.timestamp, size = ring.size;
  const auto unwritten = std::partition_point(
      ring.launches.begin(), ring.launches.end(),
      [&](const Launch& one) { return one.written_ns <= time_ns + kHostSkewNs; });
  if (unwritten == ring.launches.begin()) return kUnknown;
  const int64_t newest = std::prev(unwritten)->index + kMostInsertedPackets;
  const int64_t oldest = ring.launches.front().index, slot = ring_slot(sample);
  int64_t nearest = kUnknown, distance_ns = INT64_MAX, earliest_running = kUnknown, running = 0;
  for (int64_t index = newest - ((newest - slot) % size + size) % size; index >= oldest;
       index -= size) {
    const Launch* launch = ring.launch_at(index);
    if (!launch) continue;
    if (!launch->end_ns) {
      earliest_running = launch->dispatch_id, ++running;
      continue;
    }
    const int64_t away =
        std::max({launch->start_ns - time_ns, time_ns - launch->end_ns, int64_t{0}});
    if (away < distance_ns) nearest = launch->dispatch_id, distance_ns = away;
    if (launch->start_ns <= time_ns) break;
  }
  if (distance_ns <= (running ? kGpuSkewNs : kHostSkewNs)) return nearest;
  if (running > 1 && !last) return std::nullopt;
  return earliest_running;
}

RingSlots& ring_slots() {
  static auto* const instance = new RingSlots;
  return *instance;
}

}  // namespace rocnb::rocm
